"""A pretrained segmenter of the SAM family, and its encoding of one picture."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import PIL.Image

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.devices import torch_place
from popout.errors import InputError, missing_extra

_SHORT_NAMES = {"sam2": "facebook/sam2.1-hiera-tiny", "sam": "facebook/sam-vit-base"}
_CLASSES = {"sam": "SamModel", "sam2": "Sam2Model", "sam2_video": "Sam2Model"}
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_KEPT_ANSWERS = 96  # Of 1 MB each.


@dataclass(frozen=True)
class Prompt:
    """Places are (row, column) on the grid of the masks. `box` is two corners."""

    figure: tuple[tuple[float, ...], ...] = ()
    ground: tuple[tuple[float, ...], ...] = ()
    box: tuple[tuple[float, ...], ...] = ()
    is_ambiguous: bool = True  # If so, it gets three masks in place of one.
    earlier: bytes = field(default=b"", repr=False)  # The float32 logits that it corrects.


class Segmenter:
    """It encodes the picture once. `shape` is that of its masks' grid, which covers the picture."""

    def __init__(self, name: str, read: Callable[[], PIL.Image.Image]) -> None:
        checkpoint(f"loading {name}")
        self._model = model = load_segmenter(name)
        side, picture = model.config.prompt_encoder_config.image_size, read()
        # The first SAM was trained on padded pictures, and the second on stretched ones.
        is_padded = model.config.model_type == "sam"
        shares = np.divide(picture.size[::-1], max(picture.size)) if is_padded else (1, 1)
        rows, columns = self.shape = tuple(max(round(side / 4 * each), 1) for each in shares)
        resized = picture.resize((4 * columns, 4 * rows), PIL.Image.Resampling.BILINEAR)
        pixels = np.zeros((side, side, 3), np.float32)
        pixels[: 4 * rows, : 4 * columns] = (np.asarray(resized) / 255 - _MEAN) / _DEVIATION
        checkpoint("encoding the picture")
        self._encoding = _encoded(model, pixels)
        self._answers: dict[Prompt, tuple[Array, Array]] = {}

    def propose(self, prompt: Prompt) -> tuple[Array, Array]:
        """The logits of its masks, and the IoU that the model expects of each. The latest answers
        are kept, since a further click repeats most of the prompts of the call before."""
        known = self._answers.pop(prompt, None)
        answer = self._answers[prompt] = known or self._decoded(prompt)
        for stale in list(self._answers)[:-_KEPT_ANSWERS]:
            self._answers.pop(stale, None)
        return answer

    def _decoded(self, prompt: Prompt) -> tuple[Array, Array]:
        import torch

        def placed(places: tuple[tuple[float, ...], ...]) -> Any:
            pixels = 4 * np.array(places)[None, None, :, ::-1] + 1.5
            return torch.tensor(pixels, dtype=torch.float32, device=self._model.device)

        checkpoint("prompting the object model")
        given = {"input_boxes": placed(prompt.box).flatten(2)} if prompt.box else {}
        if points := prompt.figure + prompt.ground:
            sides = [1] * len(prompt.figure) + [0] * len(prompt.ground)
            given["input_points"] = placed(points)
            given["input_labels"] = torch.tensor([[sides]], device=self._model.device)
        if prompt.earlier:
            side = self._model.config.prompt_encoder_config.image_size // 4
            logits = np.frombuffer(prompt.earlier, np.float32).reshape(self.shape)
            padding = [(0, side - each) for each in self.shape]
            logits = np.pad(logits, padding, constant_values=logits.min())
            given["input_masks"] = torch.tensor(logits[None, None], device=self._model.device)
        with torch.inference_mode():
            found = self._model(
                image_embeddings=self._encoding, multimask_output=prompt.is_ambiguous, **given
            )
        logits = found.pred_masks[0, 0, :, : self.shape[0], : self.shape[1]]
        return logits.cpu().numpy(), found.iou_scores[0, 0].cpu().numpy()


def load_segmenter(name: str) -> Any:
    """It is downloaded on first use, and the latest is kept."""
    return _network(_SHORT_NAMES.get(name, name), torch_place())


def _encoded(model: Any, pixels: Array) -> Any:
    import torch

    batch = torch.tensor(pixels.transpose(2, 0, 1)[None].copy(), device=model.device)
    with torch.inference_mode():
        found = model.get_image_embeddings(batch)
    if not isinstance(found, list):
        return found
    # The decoder reads a cell's channels together.
    return [each.contiguous(memory_format=torch.channels_last) for each in found]


@functools.lru_cache(maxsize=1)
def _network(name: str, place: Any) -> Any:
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError:
        raise missing_extra("an ObjectModel needs PyTorch and transformers", "deep") from None
    if not hasattr(transformers, "Sam2Model"):
        raise InputError("an ObjectModel needs transformers 4.56 or later: upgrade it with pip")
    try:
        if name.startswith((".", os.sep)) and not os.path.isdir(name):
            raise ValueError("there is no such folder")
        stated = transformers.PretrainedConfig.get_config_dict(name)[0]
        if (family := stated.get("model_type")) not in _CLASSES:
            raise ValueError(f"{family!r} is not a SAM" if family else "there is no config.json")
        kind = getattr(transformers, _CLASSES[family])
        # SAM 2 is published with its parts for video, of which transformers would warn.
        config = kind.config_class.from_dict(stated | {"model_type": kind.config_class.model_type})
        return kind.from_pretrained(name, config=config).float().eval().to(place)
    except Exception as error:  # The hub's client and each format of weights have their own.
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot load the object model {name!r}: {reason}") from None
