"""Failed episodes to diagnose: read the trace, name the level at fault, then swap the teacher in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import traitlets

from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.replay import Episode


class Case(NamedTuple):
    episodes: Sequence[Episode]  # the policy alone, the teacher planning, the teacher moving
    verdict: str  # "planner", "motion" or "both"


class Autopsy(Figure):
    case = traitlets.Int(0).tag(sync=True)
    team = traitlets.Int(0).tag(sync=True)  # an index into the case's episodes
    guess = traitlets.Unicode("").tag(sync=True)
    step = traitlets.Int(0).tag(sync=True)

    def __init__(self, cases: Sequence[Case], *, caption: str, **state: Any) -> None:
        data = {
            "art": stage.art_for(*(case.episodes[0].moments.select([0]) for case in cases)),
            "cases": [
                {"episodes": [e.data() for e in case.episodes], "verdict": case.verdict} for case in cases
            ],
        }
        super().__init__(data=data, caption=caption, **state)
