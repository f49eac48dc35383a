"""The front page's picture of the model, against the model itself and the released model's known sizes."""

import html
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch

import pi05_mini
from pi05_mini import InputError
from pi05_mini.kitchen.robot import KitchenRobot
from pi05_mini.seeds import seeded
from pi05_mini.widgets.model_boxes import BOXES, CHAPTERS
from pi05_mini.widgets.model_sizes import released_sizes
from pi05_mini.widgets.model_values import decide
from pi05_mini.widgets.whole_model import WholeModel
from tests.tiny import tiny_policy

ROOT = Path(__file__).parents[1]
TASK = "clean the kitchen"


@pytest.fixture(scope="module")
def policy():
    return pi05_mini.load("kitchen")


@pytest.fixture(scope="module")
def view():
    return KitchenRobot.random(seed=0).observe()


@pytest.fixture(scope="module")
def decision(policy, view):
    return decide(policy, policy.observe(*view), TASK, policy.noise(1, seeded(0)))


@pytest.fixture(scope="module")
def data(policy, view):
    return WholeModel(policy, *view, TASK, caption="")._figure["data"]


def lengths(shapes):
    return {name: tuple(length for length, _ in shape) for name, shape in shapes.items()}


def test_the_boxes_hold_every_parameter_once(policy, data):
    assert data["models"]["ours"]["total"] == sum(weight.numel() for weight in policy.model.parameters())
    assert data["models"]["released"]["total"] == 3_353_433_872
    assert data["models"]["released"]["parameters"] == {
        "vision": 412_442_352 + 2_361_344,  # the tower and the projector
        "table": 526_647_296,
        "backbone": 1_981_884_416,
        "expert": 427_932_672 + 2_099_200 + 66_592,  # its layers, the time's MLP, and the maps in and out
    }


def test_the_released_shapes_are_openpis():
    assert lengths(released_sizes().shapes) == {
        "picture": (3, 3, 224, 224),
        "vision": (768, 2048),
        "table": (200, 2048),
        "row": (968, 2048),
        "backbone": (968, 2048),
        "last": (2048,),
        "scores": (257_152,),
        "cache": (18, 2, 968, 256),
        "noise": (50, 32),
        "expert": (50, 32),
        "actions": (50, 32),
    }


def test_our_shapes_are_those_of_the_values_shown(data, decision):
    shapes = lengths(data["models"]["ours"]["shapes"])
    keys, _ = decision.prefix.cache[0]
    assert shapes["row"] == decision.row.shape
    assert shapes["cache"] == (len(decision.prefix.cache), 2, *keys.shape[2:])
    assert shapes["scores"] == decision.answer.logits[0].shape
    assert shapes["actions"] == decision.chunk.shape


def test_the_values_are_the_policys_own_decision(policy, view, decision):
    subtask = policy.plan(*view, TASK)
    assert decision.answer.text == subtask
    assert " ".join(token["text"] for token in decision.tokens[1] if token["role"] == "subtask") == subtask
    assert TASK in decision.prompts[0] and TASK not in decision.prompts[1]
    np.testing.assert_allclose(decision.chunk, policy.act(*view, subtask, noise=decision.path[0]), atol=1e-5)
    scores = policy.model.backbone.logits(decision.last)
    torch.testing.assert_close(scores, decision.answer.logits[0], atol=1e-4, rtol=1e-4)


def test_attention_adds_up_to_one(data, decision):
    torch.testing.assert_close(decision.attention.sum(-1), torch.ones(decision.attention.shape[:2]))
    shares = data["boxes"]["expert"]["exhibits"]["Where its attention goes, on average"]["shares"]
    assert sum(shares) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("name", BOXES)
def test_a_boxs_code_is_in_the_file_that_it_names(data, name):
    assert data["boxes"][name]["code"]
    for listing in data["boxes"][name]["code"]:
        shown = html.unescape(re.sub("<[^>]+>", "", listing["markup"]))
        assert " ".join(shown.split()) in " ".join((ROOT / listing["path"]).read_text("utf-8").split())


@pytest.mark.parametrize("number", CHAPTERS)
def test_a_chapter_has_the_title_that_its_link_gives(number):
    file, title = CHAPTERS[number]
    opening = nbformat.read(ROOT / f"chapters/{file}.ipynb", 4).cells[0].source
    assert opening.splitlines()[0] == f"# {number}. {title}"


def test_another_robots_policy_is_refused(view):
    with pytest.raises(InputError, match="kitchen policy"):
        WholeModel(tiny_policy(), *view, TASK, caption="")
