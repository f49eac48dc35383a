"""What the first release saved opens whole. tests/reference/record_format_1.py wrote these with its code."""

import shutil

import numpy as np

import pi05_mini
from pi05_mini.datasets import Dataset
from tests.folders import RECORDED
from tests.tiny import frame, tiny_policy

SAVED = RECORDED / "format-1"


def test_a_policy_keeps_its_conventions_notes_and_actions():
    policy, expected = pi05_mini.load(SAVED / "policy"), np.load(SAVED / "expected.npz")
    rules = tiny_policy(
        relative=(0, 2), flow_steps=3, play=2, state_padding=4, aliases={"hand": "wrist"}
    ).conventions
    assert (policy.conventions, policy.notes, policy.can_plan) == (
        rules,
        {"finetune": {"subtasks": False}},
        False,
    )
    chunk = policy.act({"top": frame(0), "hand": frame(1)}, [0.1, 0.2, -1.0], "go", noise=expected["noise"])
    np.testing.assert_allclose(chunk, expected["chunk"], atol=1e-4)


def test_a_dataset_keeps_every_frame(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    dataset, expected = (
        Dataset(shutil.copytree(SAVED / "dataset", tmp_path / "data")),
        np.load(SAVED / "expected.npz"),
    )
    frames = np.arange(len(dataset))
    np.testing.assert_array_equal(dataset.rows["state"], expected["states"])
    np.testing.assert_array_equal(dataset.chunks(frames, 1)[0][:, 0], expected["actions"])
    assert [dataset.task(i) for i in frames] == ["lay the table"] * 4 + ["clear it"] * 3
    greys = [dataset.picture(i, "observation.images.top").mean() for i in frames]
    np.testing.assert_allclose(greys, expected["greys"], atol=4)  # video is lossy
