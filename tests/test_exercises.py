"""The checks accept right answers and explain wrong ones, and chapter 15 runs whoever wrote its functions."""

import re

import pytest
import torch

from pi05_mini.errors import InputError
from pi05_mini.exercises import check, solution
from pi05_mini.exercises.verdicts import CHECKS, judge
from tests.exercise_answers import MISTAKES, OTHER_WAYS, SLIPS
from tests.exercise_cells import CHAPTERS, EXERCISES, as_typed, code_cells, standing_alone

REWORDED = {re.match(r"def (\w+)", source)[1]: source for source in OTHER_WAYS.strip().split("\n\n")}
BUILD = EXERCISES["train_step"].chapter
STEPS = [name for name, exercise in EXERCISES.items() if exercise.chapter == BUILD]


def run(cells):
    """As a notebook would, which starts with gradients on."""
    space = {}
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        for cell in cells:
            exec(cell, space)
    return space


def test_every_chapter_has_an_exercise_and_every_check_is_used_and_tested():
    assert {exercise.chapter for exercise in EXERCISES.values()} == set(CHAPTERS)
    assert set(EXERCISES) == set(CHECKS) == set(REWORDED) == {*SLIPS, *(name for name, _ in MISTAKES)}


@pytest.mark.parametrize("name", EXERCISES)
def test_the_stub_is_unanswered_and_the_solution_right(name, capsys):
    stub, ours = EXERCISES[name].stub, EXERCISES[name].solution
    exec(stub, {"check": check})
    assert capsys.readouterr().out == f"○ {name} is not written yet.\n"
    assert ours.partition("\n")[0] in stub
    assert judge(as_typed(name, ours)) == ("right", f"✓ {name} is right.")


@pytest.mark.parametrize("name", REWORDED)
def test_a_right_answer_in_other_words_passes(name):
    make = as_typed if name in STEPS else standing_alone
    assert judge(make(name, REWORDED[name])).message == f"✓ {name} is right."


@pytest.mark.parametrize(
    ("name", "advice", "changes"),
    [(name, advice, changes) for name, slips in SLIPS.items() for advice, *changes in slips],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_in_the_solution_gets_its_advice(name, advice, changes):
    source = EXERCISES[name].solution
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    verdict = judge(as_typed(name, source))
    assert verdict.state == "wrong"
    assert advice in verdict.message


@pytest.mark.parametrize(
    ("name", "advice", "source"),
    [
        pytest.param(name, advice, f"def {name}({arguments}): {body}", id=f"{name}-{advice}")
        for (name, arguments), mistakes in MISTAKES.items()
        for advice, body in mistakes
    ],
)
def test_a_usual_mistake_gets_its_advice(name, advice, source):
    verdict = judge(standing_alone(name, source))
    assert verdict.state == "wrong"
    assert advice in verdict.message


def test_a_check_leaves_the_chapters_random_numbers_alone():
    before = torch.get_rng_state()
    assert judge(as_typed("block", EXERCISES["block"].solution)).state == "right"
    assert torch.equal(torch.get_rng_state(), before)


def test_a_changed_signature_or_name_is_pointed_out():
    assert "match the stub" in judge(standing_alone("softmax", "def softmax(): pass")).message
    with pytest.raises(InputError, match="keep the stub's name"):
        check(standing_alone("my_softmax", "def my_softmax(scores): pass"))


def test_a_step_that_leans_on_an_empty_stub_names_it():
    see = as_typed("see", EXERCISES["see"].solution)
    exec("def patchify(images, size): raise NotImplementedError", see.__globals__)
    assert judge(see).state == "unanswered"
    assert "needs patchify" in judge(see).message


def test_a_wrong_solution_stops_the_chapter():
    with pytest.raises(InputError, match="lower edges"):
        solution(standing_alone("bin_middles", "def bin_middles(bins): return bins / 128 - 1"))


def test_the_solution_stands_in_for_a_wrong_answer_however_often_it_is_run(capsys):
    ours = "from pi05_mini.exercises import solution\n@solution\n" + EXERCISES["bin_middles"].solution
    space = run(["def bin_middles(bins): return bins", ours, ours])
    assert judge(space["bin_middles"]).state == "right"
    assert capsys.readouterr().out == "Your bin_middles is not right yet, so ours stands in for it.\n"


def test_chapter_15_runs_with_empty_stubs(capsys):
    space = run(code_cells(BUILD))
    said = capsys.readouterr().out
    assert said.count("is not written yet") == len(STEPS)
    assert f"0 of these {len(STEPS)} functions are yours" in said
    assert space["clean"].sum() >= 4


def test_a_reader_who_fills_in_every_stub_cleans_a_kitchen_with_their_own_code(capsys):
    typed = {EXERCISES[name].stub: f"{REWORDED[name]}\ncheck({name})" for name in STEPS}
    space = run(typed.get(cell, cell) for cell in code_cells(BUILD))
    said = capsys.readouterr().out
    assert said.count("✓") == said.count("Keeping your") == len(STEPS)
    assert f"{len(STEPS)} of these {len(STEPS)} functions are yours" in said
    assert "unfold" in space["patchify"].__code__.co_names
    assert space["clean"].sum() >= 4
