"""Recorded episodes beside a timeline of the planner, the expert and the controller."""

from collections.abc import Sequence
from typing import Any

import traitlets

from pi05_mini.hierarchy import Boundary
from pi05_mini.kitchen import world
from pi05_mini.kitchen.robot import KitchenRobot
from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.replay import episode_of_trace


class TwoClocks(Figure):
    """Each run is a recording robot, the trace that `hierarchy.run` gave for it, and its task."""

    run = traitlets.Int(0).tag(sync=True)
    step = traitlets.Int(0).tag(sync=True)  # actions played so far

    def __init__(
        self, runs: Sequence[tuple[KitchenRobot, Sequence[Boundary], str]], *, caption: str, **state: Any
    ) -> None:
        shown = [
            episode_of_trace(robot, trace, task).data()
            | {
                "seconds": [boundary.seconds for boundary in trace],
                "angles": world.joint_angles(robot.film().hand).rad2deg().round().long().T,
            }
            for robot, trace, task in runs
        ]
        art = stage.art_for(*(robot.scene for robot, _, _ in runs))
        super().__init__(data={"art": art, "runs": shown}, caption=caption, **state)
