"""What happens when the words, or the counter, are not those of training?"""

from typing import Any

import torch
from torch import Tensor

import pi05_mini
from pi05_mini.experiments.variants import FULL, Runs, pooled
from pi05_mini.kitchen import evaluate, language, scenes
from pi05_mini.kitchen.teacher import ANY
from pi05_mini.kitchen.things import COUNTERS, KINDS, PLACES
from pi05_mini.policy import Policy
from pi05_mini.seeds import evaluation_generator

VARIANTS = ("full", "varied")
SEEDS = (0, 1)
EPISODES = 120  # a condition, shared among the seeds
CLEAN = (ANY, ANY, ANY)
MUGS = (ANY, KINDS.index("mug"), PLACES.index("rack"))  # not their home, so that the words matter


def attempt(policies: list[Policy], goal: tuple[int, int, int], wording: str, counter: str = "oak") -> Tensor:
    """Three things, one of them a mug, in the same places whatever the wording or the counter."""
    count, passed = EPISODES // len(policies), []
    for seed, policy in enumerate(policies):
        rng, tasks = evaluation_generator(seed), [wording] * count
        scene = scenes.reset(scenes.Kitchen(counters=(counter,)), count, rng)
        scene = evaluate.with_first(scene, [pair for pair in scenes.SEEN_PAIRS if pair[1] == "mug"], rng)
        plan, move = evaluate.policy_planner(policy, tasks), evaluate.policy_mover(policy, tasks, rng)
        passed.append(evaluate.succeeded(evaluate.episodes(scene, plan, move), torch.tensor([goal] * count)))
    return torch.stack(passed)


def conditions(policies: list[Policy]) -> dict[str, Any]:
    """Each condition's rate, and whether these policies met that condition in training."""
    kitchen = evaluate.kitchen_of(policies[0])

    def wordings(goal: tuple[int, int, int], texts: list[str]) -> dict[str, Any]:
        taught = language.goal_wordings(*goal)[: None if kitchen.all_wordings else 1]
        return {text: pooled(attempt(policies, goal, text)) | {"seen": text in taught} for text in texts}

    found = {
        "clean": wordings(CLEAN, [*language.CLEAN, *language.UNSEEN_CLEAN]),
        "counters": {
            name: pooled(attempt(policies, CLEAN, language.CLEAN[0], name))
            | {"seen": name in kitchen.counters}
            for name in COUNTERS
        },
    }
    if kitchen.all_goals:
        forms = (*language.PUT_IN, *language.UNSEEN_PUT_IN)
        found["mugs"] = wordings(MUGS, [form.format(things="the mugs", place="rack") for form in forms])
    return found


def measure(runs: Runs) -> dict[str, Any]:
    policies = {
        "shipped": [pi05_mini.load("kitchen")],
        "narrow": [runs.policy("full", seed) for seed in SEEDS],
        "varied": [runs.policy("varied", seed) for seed in SEEDS],
    }
    return {
        "samples": FULL.samples,
        "policies": {name: conditions(group) for name, group in policies.items()},
    }
