"""OME-Zarr as its specification lays it out, written and read without popout."""

import zarr

TYPES = {"t": "time", "c": "channel"}


def ome_zarr(
    path, array, names, scale=None, offset=None, units=None, version="0.5", shared=None, **others
):
    """`shared` are the transformations of all levels."""
    axes = [
        {"name": name, "type": TYPES.get(name, "space")} | ({"unit": unit} if unit else {})
        for name, unit in zip(names, units or [None] * len(names), strict=True)
    ]
    steps = [{"type": "scale", "scale": scale or [1] * len(names)}]
    steps += [{"type": "translation", "translation": offset}] if offset else []
    pyramid = {"axes": axes}
    if version == "0.6":
        ends = {"input": {"path": "s0"}, "output": {"name": "own"}}
        steps = [{"type": "sequence", "transformations": steps} | ends]
        shared = [step | {"input": {"name": "own"}, "output": {"name": "world"}} for step in shared]
        pyramid = {"coordinateSystems": [{"name": name, "axes": axes} for name in ("world", "own")]}
    pyramid["datasets"] = [{"path": "s0", "coordinateTransformations": steps}]
    pyramid |= {"coordinateTransformations": shared} if shared else {}
    if version == "0.4":
        said = {"multiscales": [pyramid | {"version": version}], **others}
    else:
        said = {"ome": {"version": version, "multiscales": [pyramid], **others}}
    group = zarr.create_group(path, zarr_format=2 if version == "0.4" else 3, attributes=said)
    group.create_array("s0", data=array)
    return path


def written_ome(path):
    """The axes, scale, offset and values of OME-Zarr labels."""
    group = zarr.open_group(path, mode="r")
    assert "image-label" in group.attrs["ome"]
    pyramid = group.attrs["ome"]["multiscales"][0]
    level = pyramid["datasets"][0]
    scale, offset = (step[step["type"]] for step in level["coordinateTransformations"])
    return pyramid["axes"], scale, offset, group[level["path"]][...]
