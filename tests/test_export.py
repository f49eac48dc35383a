"""An export reads back as the policy it came from. `scripts/reference with-lerobot` loads one there."""

import json
from dataclasses import replace

import pytest
import torch

from pi05_mini import CheckpointError
from pi05_mini.checkpoints import inspect, locate
from pi05_mini.checkpoints.export import describe, export
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.inputs.tokenizer import SentencePieceTokenizer
from pi05_mini.policy import Policy
from tests.folders import RECORDED, with_hollow_release
from tests.reference.cases import JOINTS
from tests.tiny import sentencepiece_model, tiny_policy


@pytest.mark.parametrize("robot", ["quantiles", "mean_std", "min_max", "relative"])
def test_lerobots_own_checkpoints_survive_and_no_field_is_invented(tmp_path, robot):
    theirs = inspect(locate(RECORDED / "0.7.1" / robot))
    notes = {"finetune": {"names": {"action": JOINTS}}}
    describe(Policy(skeleton(theirs.config), theirs.tokenizer, theirs.conventions, notes), tmp_path)
    ours = inspect(locate(with_hollow_release(tmp_path)))
    assert not ours.problems and ours.config == theirs.config
    scales = {name: getattr(theirs.conventions, name) for name in ("state", "actions")}
    assert replace(ours.conventions, **scales) == theirs.conventions
    for name, scale in scales.items():
        ends = torch.tensor([[-1.0], [1.0]])
        torch.testing.assert_close(getattr(ours.conventions, name).restore(ends), scale.restore(ends))
    fields = [
        json.loads((found.source.folder / "config.json").read_bytes()).keys() for found in (ours, theirs)
    ]
    assert fields[0] <= fields[1]


@pytest.mark.parametrize(
    ("conventions", "message"),
    [
        ({"resize": "pil"}, "not PIL"),
        ({"state_in_prompt": False}, "always writes the state"),
        ({"state_padding": 32, "letterbox_fill": -3.0}, "pads the state; its letterbox"),
        ({"relative": (1,)}, "contains one of arm, grip"),
        ({"state": Normalizer("quantile", (100.0,) * 3, (1e-6,) * 3)}, "too narrow"),
    ],
)
def test_what_lerobot_cannot_reproduce_is_refused(tmp_path, conventions, message):
    policy = tiny_policy(**{"resize": "torch"} | conventions)
    policy.notes = {"finetune": {"names": {"action": ["arm", "forearm", "grip"]}}}
    with pytest.raises(CheckpointError, match=message):
        describe(policy, tmp_path)


def test_another_size_or_vocabulary_is_refused(tmp_path):
    policy = tiny_policy(resize="torch")
    with pytest.raises(CheckpointError, match="released size only"):
        export(policy, tmp_path / "out")
    with pytest.raises(CheckpointError, match="PaliGemma's tokenizer"):
        describe(replace(policy, tokenizer=SentencePieceTokenizer(sentencepiece_model())), tmp_path)
    assert not (tmp_path / "out").exists()
