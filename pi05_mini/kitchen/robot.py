"""One kitchen, behind the interface of a robot."""

from collections.abc import Iterable

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from pi05_mini.errors import InputError
from pi05_mini.kitchen import scenes, world
from pi05_mini.kitchen.camera import camera
from pi05_mini.kitchen.scenes import Kitchen
from pi05_mini.kitchen.things import CAMERA
from pi05_mini.kitchen.world import Scene
from pi05_mini.seeds import seeded


class KitchenRobot:
    """What `hierarchy.run` drives. Assign to `scene` to move things about while it works."""

    def __init__(self, scene: Scene, record: bool = False) -> None:
        if len(scene.hand) != 1:
            raise InputError(
                f"A robot works in one kitchen, not {len(scene.hand)}. Pick one with scene.select([i])."
            )
        self.scene = scene
        self.frames = [scene] if record else None

    @classmethod
    def random(cls, seed: int = 0, kitchen: Kitchen = scenes.SMALL, record: bool = False) -> "KitchenRobot":
        return cls(scenes.reset(kitchen, 1, seeded(seed)), record)

    def observe(self) -> tuple[dict[str, NDArray[np.uint8]], NDArray[np.float32]]:
        return {CAMERA: camera().photos(self.scene)[0]}, world.state(self.scene)[0].numpy()

    def step(self, action: ArrayLike) -> None:
        target = torch.tensor(np.asarray(action), dtype=torch.float32)
        if target.shape != (3,) or not target.isfinite().all():
            raise InputError(f"An action is three finite numbers (x, y, opening), not {target.tolist()}.")
        self.scene = world.step(self.scene, target[None])
        if self.frames is not None:
            self.frames.append(self.scene)

    def film(self) -> Scene:
        """The scene before the first step and after each one, stacked as a batch."""
        if self.frames is None:
            raise InputError("This robot kept no frames. Make it with record=True.")
        return Scene(*map(torch.cat, zip(*self.frames, strict=True)))


def reenact(start: Scene, actions: Iterable[ArrayLike]) -> Scene:
    """The moments of one kitchen before and after each of its actions, as a batch."""
    robot = KitchenRobot(start, record=True)
    for action in actions:
        robot.step(action)
    return robot.film()
