"""Features from each family of networks, in tiny models with random weights."""

import numpy as np
import pytest
import torch
import transformers
from tiny_models import saved

import popout as po
from popout.scenes import features

# Those that the installed transformers has.
FAMILIES = [
    name for name in (*features._FAMILIES, "clip", "siglip") if name in transformers.CONFIG_MAPPING
]
PICTURE = np.random.default_rng(0).integers(100, 256, size=(64, 256, 3), dtype=np.uint8)


def features_of(picture, folder):
    return po.Image(picture, features=folder, value_range=(0, 255)).features


@pytest.mark.parametrize("family", FAMILIES)
def test_each_token_lies_on_its_patch(tmp_path, family):
    blotted = PICTURE.copy()
    blotted[20:24, 160:164] = 0
    folder = saved(tmp_path, family)
    change = np.linalg.norm(features_of(blotted, folder) - features_of(PICTURE, folder), axis=-1)
    assert change.shape == (16, 64) and np.argwhere(change > change.max() / 2).tolist() == [[5, 40]]


@pytest.mark.parametrize("family", ["dinov2", "deit", "vit_mae", "clip", "siglip", "yolos"])
def test_the_model_s_own_normalisation_is_used(tmp_path, family):
    np.testing.assert_allclose(
        features_of(PICTURE, saved(tmp_path / "bright", family, 0.6)),
        features_of(PICTURE - 51, saved(tmp_path / "dim", family, 0.4)),
        atol=1e-4,
    )


@pytest.mark.parametrize("family", ["swin", "convnext", "bert"])
def test_other_families_are_refused(tmp_path, family):
    with pytest.raises(po.InputError, match=f"tokens of a '{family}' model"):
        features_of(PICTURE, saved(tmp_path, family))


def test_an_unknown_normalisation_is_not_guessed(tmp_path):
    with pytest.raises(po.InputError, match="save its image processor"):
        features_of(PICTURE, saved(tmp_path, "vit", mean=None))


class AppleGpu(torch.overrides.TorchFunctionMode):
    """Plays "mps" on the processor: it notes the shapes that it is sent, and has no float64."""

    def __init__(self):
        super().__init__()
        self.shapes = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, apple = kwargs or {}, torch.device("mps")

        def is_apple(value):
            return isinstance(value, torch.device) and value == apple

        if function is torch._C._nn._parse_to or not any(map(is_apple, (*args, *kwargs.values()))):
            return function(*args, **kwargs)
        result = function(
            *("cpu" if is_apple(each) else each for each in args),
            **{name: "cpu" if is_apple(each) else each for name, each in kwargs.items()},
        )
        if result.dtype == torch.float64:
            raise TypeError("no float64")
        self.shapes.append(result.shape)
        return result


def test_apple_s_gpu_runs_the_network_and_the_kernels_solve(tmp_path):
    folder = saved(tmp_path, "dinov2")
    with AppleGpu() as gpu:
        found = po.embed(po.Image(PICTURE, features=folder), n=2, device="mps")
    assert (16, 3, 4, 4) in gpu.shapes and found.report.routes == ("multigrid",)
    np.testing.assert_allclose(
        found.values, po.embed(po.Image(PICTURE, features=folder), n=2).values, rtol=1e-4
    )
