"""Run popout beside its peers: python benchmarks/run.py [--data FOLDER] [NAME ...]"""

import argparse
import importlib
from pathlib import Path

# Each benchmark's module, and whether it needs the data folder.
BENCHMARKS = {
    "speed": ("eigenvectors", False),
    "hard": ("eigenvectors", False),
    "graph_kinds": ("graph_kinds", True),
    "dense": ("graph_kinds", False),
    "limit": ("eigenvectors", False),
    "device_calls": ("device_calls", False),
    "gpu": ("gpu", False),
    "marks": ("hints", True),
    "walker": ("hints", True),
    "box": ("hints", True),
    "clicks": ("hints", True),
    "background": ("hints", True),
    "shape": ("hints", True),
    "random_field": ("hints", True),
    "object_model": ("object_model", True),
    "whole_frame": ("object_model", True),
    "links": ("links", True),
    "corrective": ("links", True),
    "planted_links": ("links", False),
    "joins": ("links", True),
    "classes": ("classes", True),
    "region_links": ("region_links", True),
    "known_groups": ("grouping", True),
    "generated": ("grouping", False),
    "similarities": ("similarities", True),
    "false_splits": ("grouping", False),
    "large_networks": ("grouping", False),
    "many_groups": ("grouping", False),
    "points": ("clutter", True),
    "contours": ("clutter", False),
    "nuclei": ("clutter", True),
    "objects": ("counting", True),
    "corrections": ("corrections", True),
    "teaching": ("counting", True),
    "like_objects": ("counting", False),
    "limbed_objects": ("counting", False),
    "crowded_objects": ("counting", False),
    "ruled_objects": ("counting", False),
    "many_objects": ("counting", False),
    "scaling": ("clutter", False),
    "mattes": ("mattes", True),
    "colour": ("photos", True),
    "frames": ("photos", True),
    "deep": ("photos", True),
    "many_points": ("scale", False),
    "large_images": ("scale", True),
    "size_and_quality": ("scale", True),
    "on_disk": ("scale", False),
    "paint": ("painting", True),
    "start_up": ("start_up", True),
    "libraries": ("libraries", False),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--data", type=Path, help="laid out as docs/benchmarks.md says")
    given = parser.parse_args()
    for name in given.names or [
        name for name, (_, needs) in BENCHMARKS.items() if given.data or not needs
    ]:
        if name not in BENCHMARKS or (BENCHMARKS[name][1] and not given.data):
            parser.error(
                f"{name} needs --data" if name in BENCHMARKS else f"there is no benchmark {name}"
            )
        getattr(importlib.import_module(BENCHMARKS[name][0]), name)(given.data)
