"""What each ingredient of the recipe is worth, in the three-object kitchen."""

from itertools import product
from typing import Any

from torch import Generator

from pi05_mini.experiments.variants import FULL, RECIPES, SEEDS, Runs
from pi05_mini.kitchen import evaluate, scenes
from pi05_mini.kitchen.evaluate import Rate, grasps_first, rate, success
from pi05_mini.kitchen.things import COLOURS, KINDS, WEB_ONLY
from pi05_mini.kitchen.world import Scene
from pi05_mini.policy import Policy
from pi05_mini.training.trainer import generator

VARIANTS = ("full", "insulated", "flow_only", "flow_and_fast", "no_web", "no_subtasks")
EPISODES = 200  # a seed


def web_scenes(count: int, rng: Generator) -> Scene:
    """A bottle and an apple of one colour, and a dish: only the kind's name tells which is meant."""
    scene = evaluate.with_first(scenes.reset(scenes.SMALL, count, rng), list(product(COLOURS, WEB_ONLY)), rng)
    scene.colour[:, 1] = scene.colour[:, 0]
    scene.kind[:, 1] = sum(map(KINDS.index, WEB_ONLY)) - scene.kind[:, 0]
    return scene


def score(policy: Policy, plans: bool, commands: bool) -> dict[str, Rate]:
    """Only the tests that the policy's training could have prepared it for. All get the same scenes."""
    tests = {}
    if plans:
        tests["success"] = lambda rng: success(policy, scenes.SMALL, EPISODES, rng)
    tests["flat"] = lambda rng: success(policy, scenes.SMALL, EPISODES, rng, "flat")
    if commands:
        tests["named_object"] = lambda rng: grasps_first(
            policy, scenes.reset(scenes.SMALL, EPISODES, rng), rng
        )
        tests["web_objects"] = lambda rng: grasps_first(policy, web_scenes(EPISODES, rng), rng)
    return {name: rate(test(generator(evaluate.TEST, 0))) for name, test in tests.items()}


def measure(runs: Runs) -> dict[str, Any]:
    found: dict[str, list[dict[str, Any]]] = {variant: [] for variant in VARIANTS}
    for variant, seed in product(VARIANTS, SEEDS):
        policy, mixture = runs.policy(variant, seed), RECIPES[variant].mixture
        rates = score(policy, plans=mixture.stage_two.subtasks > 0, commands=mixture.commands > 0)
        found[variant].append({"seed": seed, "rates": rates, "curve": policy.notes["curve"]})
    return {"samples": FULL.samples, "steps": FULL.settings.steps, "variants": found}
