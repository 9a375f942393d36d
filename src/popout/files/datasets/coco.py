"""Pictures' instances as one COCO data set."""

from typing import Any

from popout.files.datasets.instances import Annotated, Instance, class_ids, mask_of, outlines_of
from popout.files.datasets.outlines import corners_of, without_holes
from popout.files.datasets.run_lengths import encoded

MAKER = "made by popout"


def coco_document(pictures: dict[str, Annotated], run_lengths: bool) -> dict[str, Any]:
    ids, images, annotations = class_ids(pictures), [], list[dict[str, Any]]()
    for number, (file_name, picture) in enumerate(pictures.items(), 1):
        height, width = picture["shape"]
        images.append({"id": number, "file_name": file_name, "width": width, "height": height})
        for instance in picture["instances"]:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": ids[instance["name"]],
                    "label": instance["label"],
                    "segmentation": _segmentation(instance, (height, width), run_lengths),
                    "area": instance["area"],
                    "bbox": instance["bbox"],
                    "iscrowd": 0,
                }
            )
    return {
        "info": {"description": MAKER},
        "licenses": [],
        "images": images,
        "categories": [{"id": id, "name": name, "supercategory": ""} for name, id in ids.items()],
        "annotations": annotations,
    }


def _segmentation(instance: Instance, shape: tuple[int, int], run_lengths: bool) -> Any:
    if run_lengths:
        return {"size": list(shape), "counts": encoded(*mask_of(instance), shape)}
    return [corners_of(without_holes(part)).ravel().tolist() for part in outlines_of(instance)]
