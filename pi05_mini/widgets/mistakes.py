"""What each silent mistake does to the kitchen policy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import traitlets
from torch import Tensor

from pi05_mini.kitchen.evaluate import rate
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import image_url


class Trial(NamedTuple):
    cleaned: Tensor  # (episodes,) bool
    path: Tensor  # (steps, 2): the hand in the first episode
    subtasks: list[str]  # what the planner said in it


class Mistakes(Figure):
    """`photo` shows the first episode's kitchen before the robot moves."""

    mistake = traitlets.Int(0).tag(sync=True)

    def __init__(self, photo: Any, trials: Mapping[str, Trial], *, caption: str, **state: Any) -> None:
        rows = [
            {
                "name": name,
                **rate(trial.cleaned),
                "first": trial.cleaned[0],
                "path": (1000 * trial.path[::2]).round().int(),
                "subtasks": trial.subtasks[:3],
            }
            for name, trial in trials.items()
        ]
        super().__init__(data={"photo": image_url(photo), "rows": rows}, caption=caption, **state)
