"""A picture's instances as GeoJSON in pixels, which QuPath imports as classified annotations."""

from typing import Any

import numpy as np

from popout import plot
from popout.files.datasets.instances import Annotated, Instance, outlines_of
from popout.files.datasets.outlines import corners_of


def geojson_document(picture: Annotated) -> dict[str, Any]:
    colours = plot.colours_of(np.array(list(picture["classes"].values()), int)).tolist()
    classes = {
        name: {"name": name, "color": colour}
        for name, colour in zip(picture["classes"], colours, strict=True)
    }
    features = [
        {
            "type": "Feature",
            "geometry": _geometry(instance),
            "properties": {
                "objectType": "annotation",
                "classification": classes[instance["name"]],
                "measurements": {"label": instance["label"]},
            },
        }
        for instance in picture["instances"]
    ]
    return {"type": "FeatureCollection", "features": features}


def _geometry(instance: Instance) -> dict[str, Any]:
    parts = [
        [[*ring.tolist(), ring[0].tolist()] for ring in map(corners_of, part)]
        for part in outlines_of(instance)
    ]
    if len(parts) == 1:
        return {"type": "Polygon", "coordinates": parts[0]}
    return {"type": "MultiPolygon", "coordinates": parts}
