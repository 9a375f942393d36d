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
from popout.errors import InputError, missing_extra
from popout.scenes.checks import finite, frozen

_SHORT_NAMES = {"dinov2": "facebook/dinov2-small"}
_PATCHES = 1024  # A picture is resized to about this many.
_DINO_MEAN, _DINO_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# The families whose tokens are known to be the patches in reading order. Some take pictures of
# another size than they were trained on only when asked.
_OF_ONE_SIZE = (
    *("vit", "vit_mae", "vit_msn", "deit", "ijepa"),
    *("clip_vision_model", "siglip_vision_model"),
)
_FAMILIES = (
    *_OF_ONE_SIZE,
    "dinov2",
    "dinov2_with_registers",
    "dinov3_vit",
    "beit",
    "data2vec-vision",
    "yolos",
)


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


def load_network(name: str) -> tuple[Any, Any, Any]:
    """It is downloaded on first use, and the latest is kept."""
    return _network(_SHORT_NAMES.get(name, name), torch_place())


def network_features(picture: Array, name: str) -> Array:
    """The last layer's patch tokens, (rows, columns, channels), for an 8-bit RGB picture."""
    checkpoint(f"loading {name}")
    model, mean, deviation = load_network(name)
    import torch

    patch, aspect = model.config.patch_size, picture.shape[0] / picture.shape[1]
    rows, columns = (
        int(np.clip(round(math.sqrt(_PATCHES * ratio)), 1, _PATCHES))
        for ratio in (aspect, 1 / aspect)
    )
    resized = PIL.Image.fromarray(picture).resize(
        (columns * patch, rows * patch), PIL.Image.Resampling.BICUBIC
    )
    pixels = (np.asarray(resized) / 255 - mean) / deviation
    batch = torch.tensor(pixels.transpose(2, 0, 1)[None].astype(np.float32)).to(
        next(model.parameters())
    )
    options: dict[str, Any] = {}
    if model.config.model_type in _OF_ONE_SIZE:
        options["interpolate_pos_encoding"] = True
    if model.config.model_type == "vit_mae":
        # MAE sorts the patches by this noise, and hides the last of them.
        model.config.mask_ratio = 0.0
        options["noise"] = torch.arange(float(rows * columns), device=batch.device)[None]
    checkpoint("computing features")
    with torch.inference_mode():
        tokens = model(pixel_values=batch, **options).last_hidden_state[0].float().cpu().numpy()
    # Class tokens and registers come before the patches, and YOLOS's detection tokens after.
    end = len(tokens) - getattr(model.config, "num_detection_tokens", 0)
    return tokens[end - rows * columns : end].reshape(rows, columns, -1)


@functools.lru_cache(maxsize=1)
def _network(name: str, place: Any) -> tuple[Any, Any, Any]:
    """The part of a model that reads pictures, and the mean and deviation that it expects."""
    try:
        import torch  # noqa: F401
        from transformers import AutoConfig, AutoModel
    except ImportError:
        raise missing_extra(f"features={name!r} needs PyTorch and transformers", "deep") from None
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        family = config.model_type + "_vision_model" * hasattr(config, "vision_config")
        if family not in _FAMILIES:
            raise ValueError(
                f"popout cannot place the tokens of a {config.model_type!r} model on the picture; "
                "give its features as an array, or take a DINO, ViT, CLIP or SigLIP"
            )
        mean, deviation = _normalisation(name, family)
        model = AutoModel.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name!r}: {str(error).splitlines()[0]}") from None
    vision = model.vision_model if hasattr(config, "vision_config") else model
    return vision.eval().to(place), mean, deviation


def _normalisation(name: str, family: str) -> tuple[Any, Any]:
    from transformers import ImageProcessingMixin

    try:
        stated = ImageProcessingMixin.get_image_processor_dict(name)[0]
        is_normalised = stated.get("do_normalize", True)
        return (stated["image_mean"], stated["image_std"]) if is_normalised else (0, 1)
    except (OSError, KeyError):
        if family.startswith("dino"):
            return _DINO_MEAN, _DINO_DEVIATION
        raise ValueError(
            "no preprocessor_config.json gives its image_mean and image_std; "
            "save its image processor beside it"
        ) from None
