"""Features beside colour: from a self-supervised network, or the user's own."""

import functools
import math
import os
from typing import Any

import numpy as np
import PIL.Image

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.devices import torch_place
from popout.errors import InputError
from popout.scenes.checks import finite, frozen

_SHORT_NAMES = {"dinov2": "facebook/dinov2-small"}
_PATCHES = 1024
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def checked_features(given: Any, shape: tuple[int, ...]) -> str | Array | None:
    """A model's name, an array of features, or None for colour alone."""
    if isinstance(given, str | os.PathLike):
        name = os.fspath(given)
        if name in ("colour", "color"):
            return None
        if len(shape) != 2:
            raise InputError(
                "a network's features need a 2-D picture; for a volume, bring an array"
            )
        return name
    array = finite(given, "the features")
    if array.ndim != len(shape) + 1 or not array.size or (np.array(array.shape[:-1]) > shape).any():
        raise InputError(
            f"the features must be (*grid, channels) on a grid no finer than the image's {shape}, "
            f"not of shape {array.shape}"
        )
    return frozen(array, np.float32)


def unit_features(features: Array) -> Array:
    """Unit vectors, compared by their cosines. A few channels are coordinates, not a direction."""
    if features.shape[-1] < 16:
        rows = features.reshape(-1, features.shape[-1]).astype(float)
        spread = np.sqrt(rows.var(axis=0).sum()) or 1
        lifted = np.column_stack([(rows - rows.mean(axis=0)) / spread, np.ones(len(rows))])
        features = lifted.reshape(*features.shape[:-1], -1)
    lengths = np.linalg.norm(features, axis=-1, keepdims=True)
    return (features / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def network_features(picture: Array, name: str) -> Array:
    """The last layer's patch tokens, (rows, columns, channels), for an 8-bit RGB picture."""
    checkpoint(f"loading {name}")
    model = _model(_SHORT_NAMES.get(name, name), torch_place())
    import torch

    patch, aspect = model.config.patch_size, picture.shape[0] / picture.shape[1]
    rows, columns = (
        int(np.clip(round(math.sqrt(_PATCHES * ratio)), 1, _PATCHES))
        for ratio in (aspect, 1 / aspect)
    )
    resized = PIL.Image.fromarray(picture).resize(
        (columns * patch, rows * patch), PIL.Image.Resampling.BICUBIC
    )
    pixels = (np.asarray(resized) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    batch = torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=model.dtype, device=model.device)
    options = {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
    checkpoint("computing features")
    with torch.inference_mode():
        tokens = model(pixel_values=batch, **options).last_hidden_state[0].float().cpu().numpy()
    # The class token and any registers come first.
    return tokens[-rows * columns :].reshape(rows, columns, -1)


@functools.lru_cache(maxsize=1)
def _model(name: str, place: Any) -> Any:
    try:
        import torch  # noqa: F401
        from transformers import AutoConfig, AutoModel
    except ImportError:
        raise InputError(
            f"features={name!r} needs PyTorch and transformers: "
            'run pip install ".[deep]" in popout\'s folder'
        ) from None
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if not isinstance(getattr(config, "patch_size", None), int):
            raise ValueError("it is not a vision transformer")
        return AutoModel.from_pretrained(name, trust_remote_code=False).eval().to(place)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name!r}: {str(error).splitlines()[0]}") from None
