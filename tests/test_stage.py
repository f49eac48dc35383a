import pytest
import torch

from pi05_mini.errors import InputError
from pi05_mini.kitchen import evaluate, scenes
from pi05_mini.kitchen.camera import pose
from pi05_mini.widgets import stage
from pi05_mini.widgets.replay import episode_of_outcome


@pytest.fixture(scope="module")
def chores():
    return evaluate.chores(scenes.FULL, 3, torch.Generator().manual_seed(1))


@pytest.mark.parametrize("limit", [50, None], ids=["cut short", "finished"])
def test_a_replay_ends_as_its_episode_did(chores, limit):
    start, goals, tasks = chores
    outcome = evaluate.episodes(start, evaluate.teacher_planner(goals), evaluate.teacher_mover, limit=limit)
    for row, task in enumerate(tasks):
        episode = episode_of_outcome(start, outcome, row, task)
        last = stage.film(episode.moments)["poses"][-1] / stage.UNIT
        assert torch.allclose(last, pose(outcome.scene)[row], atol=2e-3)
        assert [text for _, text in episode.said] == outcome.subtasks[row]


def test_only_the_art_in_use_is_shipped(chores):
    scene = chores[0].select([0])
    art = stage.art_for(scene)
    assert set(art["things"]) == set(stage.names(scene)) - {None}
    assert list(art["counters"]) == [stage.film(scene)["counter"]]


def test_a_film_of_different_kitchens_is_refused(chores):
    with pytest.raises(InputError, match="one kitchen"):
        stage.film(chores[0])
