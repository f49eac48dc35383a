"""The kitchen as a Gymnasium environment: `gymnasium.make("pi05_mini.kitchen.env:Kitchen-v0")`."""

import string
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pi05_mini.kitchen import scenes, teacher
from pi05_mini.kitchen.camera import camera
from pi05_mini.kitchen.evaluate import chores, time_limit
from pi05_mini.kitchen.robot import KitchenRobot
from pi05_mini.kitchen.scenes import Kitchen
from pi05_mini.kitchen.things import CAMERA, HZ, IMAGE_SIZE
from pi05_mini.seeds import seeded


class KitchenEnv(gymnasium.Env[dict[str, Any], NDArray[np.float32]]):
    """An observation holds the arguments of `Policy.plan`. The one reward, 1, comes when the goal is met."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": HZ}  # noqa: RUF012

    def __init__(self, kitchen: Kitchen = scenes.SMALL, render_mode: str | None = None) -> None:
        self.kitchen, self.render_mode = kitchen, render_mode
        self.action_space = spaces.Box(0, 1, (3,), np.float32)
        self.observation_space = spaces.Dict(
            images=spaces.Dict({CAMERA: spaces.Box(0, 255, (IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)}),
            state=spaces.Box(0, 1, (3,), np.float32),
            prompt=spaces.Text(100, charset=string.ascii_lowercase + " .?!"),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        rng = seeded(int(self.np_random.integers(2**32)))
        scene, self.goal, [self.task] = chores(self.kitchen, 1, rng)
        self.robot, self.steps = KitchenRobot(scene), 0
        return self.observe(), {}

    def step(self, action: NDArray[np.float32]) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        self.robot.step(action)
        self.steps += 1
        tidy = bool(teacher.tidy(self.robot.scene, self.goal))
        return (
            self.observe(),
            float(tidy),
            tidy,
            self.steps >= time_limit(self.robot.scene),
            {"is_success": tidy},
        )

    def observe(self) -> dict[str, Any]:
        images, state = self.robot.observe()
        return {"images": images, "state": state, "prompt": self.task}

    def render(self) -> Any:
        return camera(5 * IMAGE_SIZE).photos(self.robot.scene)[0] if self.render_mode == "rgb_array" else None


gymnasium.register("Kitchen-v0", "pi05_mini.kitchen.env:KitchenEnv")
