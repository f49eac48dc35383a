import shutil

import pytest

from tests.folders import RECORDED
from tests.tiny import tiny_policy


@pytest.fixture
def arm(tmp_path, monkeypatch):
    """A copy of the dataset that LeRobot 0.7.1 wrote, and a cache of its own for the pictures."""
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return shutil.copytree(RECORDED / "datasets/0.7.1", tmp_path / "arm")


@pytest.fixture
def base(tmp_path, arm):
    """A checkpoint for another robot than the dataset's. Its tokenizer has no Ö."""
    tiny_policy(planner="experimental").save(tmp_path / "base")
    return tmp_path / "base"
