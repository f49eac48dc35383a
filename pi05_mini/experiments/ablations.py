"""What each ingredient of the recipe is worth, in the three-object kitchen."""

from collections.abc import Callable
from itertools import product
from typing import Any

import torch
from torch import Generator, Tensor

from pi05_mini.experiments.variants import FULL, RECIPES, Runs, pooled
from pi05_mini.kitchen import evaluate, scenes
from pi05_mini.kitchen.evaluate import grasps_first, success
from pi05_mini.kitchen.examples import Mixture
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


def tests_for(mixture: Mixture) -> list[str]:
    """Those that a policy was trained to take."""
    untrained = set()
    if not mixture.stage_two.subtasks:
        untrained |= {"success"}
    if not mixture.commands:
        untrained |= {"named_object", "web_objects"}
    return [name for name in TESTS if name not in untrained]


def measure(runs: Runs) -> dict[str, Any]:
    """Every variant meets the same scenes."""
    found = {}
    for variant in VARIANTS:
        policies = [runs.policy(variant, seed) for seed in SEEDS]
        rates = {}
        for name in tests_for(RECIPES[variant].mixture):
            passed = [TESTS[name](policy, evaluation_generator(seed)) for seed, policy in enumerate(policies)]
            rates[name] = pooled(torch.stack(passed))
        found[variant] = {"rates": rates, "curves": [policy.notes["curve"] for policy in policies]}
    return {"samples": FULL.samples, "steps": FULL.settings.steps, "variants": found}
