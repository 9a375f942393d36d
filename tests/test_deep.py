"""The real facebook/dinov2-small."""

import sys

import numpy as np
import pytest

import popout as po
from popout.demo.bias import photo_and_marks
from popout.examples import iou
from popout.scenes import features, image


def test_the_cup_is_found_under_every_bias_with_one_pass_of_the_network(monkeypatch):
    calls = []
    monkeypatch.setattr(
        image,
        "network_features",
        lambda *given: calls.append(1) or features.network_features(*given),
    )
    (photo, marks), unseen = photo_and_marks(), photo_and_marks(held_out=True)[1]
    scene = po.Image(photo, features="dinov2")
    for biases in (
        [],
        [po.Marks(marks)],
        [po.Box(65, 8, 495, 398)],
        [po.Attention.spot(scene, 280, 210, 150)],
        [po.Preference(np.array([0, 1, -1])[marks])],
        [po.MustLink([[(100, 290), (300, 150)]]), po.CannotLink([[(100, 290), (200, 560)]])],
    ):
        labels = po.figure(scene, *biases).labels
        assert ((labels > 0) == (unseen == 1))[unseen > 0].mean() > 0.9, biases
    # The cup is found with no hints too, so one has to ask for something else.
    assert iou(po.figure(scene, po.Box(470, 10, 595, 150)).labels, po.figure(scene).labels) < 0.1
    assert po.groups(scene, k=4).labels.max() == 4
    assert len(calls) == 1 and scene.features.shape == (26, 39, 384)


def test_a_model_from_a_folder(tmp_path):
    features._network("facebook/dinov2-small", "cpu")[0].save_pretrained(tmp_path)
    photo = photo_and_marks()[0][:60, :200]
    np.testing.assert_allclose(
        po.Image(photo, features=tmp_path).features,
        po.Image(photo, features="dinov2").features,
        atol=1e-4,
    )
    with pytest.raises(po.InputError, match="cannot load"):
        po.figure(po.Image(photo, features=tmp_path.parent))


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(po.InputError, match=r'pip install "\.\[deep\]"'):
        po.figure(po.Image(np.eye(20), features="any/model"))
