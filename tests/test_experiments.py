import json

import pytest
import torch

import pi05_mini
from pi05_mini import cli, experiments
from pi05_mini.experiments import composition, debugging, variants
from pi05_mini.kitchen import scenes
from pi05_mini.kitchen.things import HELD_OUT
from pi05_mini.seeds import generator
from pi05_mini.training.finetune import SMALL


@pytest.mark.parametrize("name", experiments.NAMES)
def test_each_results_file_names_its_command_and_todays_budget(name):
    found = experiments.results(name)
    assert found["command"].startswith(f"pi05-mini experiment {name}")
    budget = {"debugging": None, "finetuning": SMALL["steps"] * SMALL["batch"]}.get(
        name, variants.FULL.samples
    )
    assert found.get("samples") == budget


@pytest.mark.parametrize("pair", [*HELD_OUT, ("red", "mug")])
def test_neither_word_is_enough_among_lookalikes(pair):
    scene = composition.lookalikes(pair, 30, generator(0))
    colour, kind = scenes.indices([pair])[0]
    assert torch.equal(scene.colour == colour, torch.tensor([[True, True, False]] * 30))
    assert torch.equal(scene.kind == kind, torch.tensor([[True, False, True]] * 30))


def test_the_command_writes_what_was_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(debugging, "KITCHENS", {"cloth": (scenes.Kitchen(1, 1, ("gingham",)), 6)})
    assert cli.main(["experiment", "debugging", "--runs", str(tmp_path)]) == 0
    found = json.loads((tmp_path / "debugging.json").read_text())["cloth"]
    assert len(found["cases"]) == round(6 * (1 - found["success"]["rate"])) > 0


def test_a_policy_trained_otherwise_is_not_passed_off_as_a_variant(tmp_path):
    pi05_mini.load("kitchen").save(tmp_path / "full-0")
    with pytest.raises(pi05_mini.CheckpointError, match="other settings"):
        variants.Runs(tmp_path).policy("full", 0)
