"""What each ingredient of the recipe is worth, in the three-object kitchen."""

from collections.abc import Callable
from itertools import product
from typing import Any

import torch
from torch import Generator, Tensor

from pi05_mini.experiments.variants import FULL, RECIPES, Runs, pooled
from pi05_mini.kitchen import evaluate, scenes
from pi05_mini.kitchen.evaluate import grasps_first, success
from pi05_mini.kitchen.scenes import SMALL
from pi05_mini.kitchen.things import COLOURS, KINDS, WEB_ONLY
from pi05_mini.kitchen.world import Scene
from pi05_mini.policy import Policy
from pi05_mini.seeds import evaluation_generator

VARIANTS = ("full", "insulated", "flow_only", "flow_and_fast", "no_web", "no_subtasks")
SEEDS = (0, 1, 2)
EPISODES = 200  # a seed


def web_scenes(count: int, rng: Generator) -> Scene:
    """A bottle and an apple of one colour, and a dish: only the kind's name tells which is meant."""
    scene = evaluate.with_first(scenes.reset(SMALL, count, rng), list(product(COLOURS, WEB_ONLY)), rng)
    scene.colour[:, 1] = scene.colour[:, 0]
    scene.kind[:, 1] = sum(map(KINDS.index, WEB_ONLY)) - scene.kind[:, 0]
    return scene


TESTS: dict[str, Callable[[Policy, Generator], Tensor]] = {
    "success": lambda policy, rng: success(policy, SMALL, EPISODES, rng),
    "flat": lambda policy, rng: success(policy, SMALL, EPISODES, rng, "flat"),
    "named_object": lambda policy, rng: grasps_first(policy, scenes.reset(SMALL, EPISODES, rng), rng),
    "web_objects": lambda policy, rng: grasps_first(policy, web_scenes(EPISODES, rng), rng),
}


def measure(runs: Runs) -> dict[str, Any]:
    """Every variant meets the same scenes, but only in the tests that it was trained to take."""
    found = {}
    for variant in VARIANTS:
        policies, mixture = [runs.policy(variant, seed) for seed in SEEDS], RECIPES[variant].mixture
        skipped = ["success"] * (not mixture.stage_two.subtasks)
        skipped += ["named_object", "web_objects"] * (not mixture.commands)
        rates = {
            name: pooled(
                torch.stack([test(p, evaluation_generator(seed)) for seed, p in enumerate(policies)])
            )
            for name, test in TESTS.items()
            if name not in skipped
        }
        found[variant] = {"rates": rates, "curves": [policy.notes["curve"] for policy in policies]}
    return {"samples": FULL.samples, "steps": FULL.settings.steps, "variants": found}
