"""Our side of the table of names is true of the package."""

import inspect
import re
from functools import reduce
from pathlib import Path

import pytest

from pi05_mini import policy
from pi05_mini.inputs import conventions, images, normalize
from pi05_mini.model import expert, flow, gemma, layers, mask, pi05
from tests.tiny import tiny_policy

PAGE = (Path(__file__).parents[1] / "book/names.md").read_text(encoding="utf-8")
OURS = re.findall(r"`(.+?)`", " ".join(re.findall(r"^\|(.+?)\|", PAGE, re.MULTILINE)))


@pytest.fixture(scope="module")
def known():
    names = {"flow": flow, **inspect.signature(mask.block_mask).parameters}
    for module in (policy, conventions, images, normalize, expert, gemma, layers, mask, pi05):
        names |= vars(module)
    small = tiny_policy()
    return names | {"policy": small, "model": small.model}


def exists(name, known):
    first, *rest = name.split(".")
    try:
        reduce(getattr, rest, known[first])
    except (KeyError, AttributeError):
        return False
    return True


def test_each_of_our_names_exists(known):
    assert {"block_mask", "model.vision", "Config.horizon"} <= set(OURS)
    assert not exists("model.tower", known)
    assert [name for name in OURS if not exists(name, known)] == []
