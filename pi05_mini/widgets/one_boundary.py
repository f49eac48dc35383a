"""One boundary between chunks, stage by stage."""

from typing import Any

import traitlets

from pi05_mini.errors import InputError
from pi05_mini.hierarchy import Boundary
from pi05_mini.kitchen.camera import camera
from pi05_mini.kitchen.robot import KitchenRobot
from pi05_mini.kitchen.things import HZ
from pi05_mini.policy import Policy
from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import image_url


class OneBoundary(Figure):
    """`boundary` is from a trace of the recording `robot`."""

    stage = traitlets.Int(0).tag(sync=True)  # 0 observe, 1 plan, 2 prompt, 3 flow, 4 move

    def __init__(
        self, policy: Policy, robot: KitchenRobot, boundary: Boundary, *, caption: str, **state: Any
    ) -> None:
        answer, path, played = boundary.answer, boundary.path, boundary.played
        if answer is None or path is None or played is None:
            raise InputError("Choose a boundary at which the planner spoke and a chunk was played.")
        ends = robot.film().select([boundary.step, boundary.step + len(played)])
        chances = answer.logits.softmax(dim=-1).amax(dim=-1)
        data = {
            "art": stage.art_for(ends),
            "film": stage.film(ends),
            "photo": image_url(camera().photos(ends)[0], lossless=True),
            "side": camera().size,
            "state": boundary.observation.state[0],
            "written": list(zip(policy.tokenizer.pieces(answer.tokens), chances, strict=True)),
            "prompt": boundary.prompt,
            "path": path[[0, -1]],
            "flowSteps": len(path) - 1,
            "played": len(played),
            "seconds": boundary.seconds | {"play": len(played) / HZ},  # by the robot's clock
        }
        super().__init__(data=data, caption=caption, **state)
