"""The policies that experiments compare: one recipe, changed in one way each, on equally many examples."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import torch

import pi05_mini
from pi05_mini.errors import CheckpointError
from pi05_mini.experiments.provenance import code_digest
from pi05_mini.kitchen import evaluate, language, scenes
from pi05_mini.kitchen.examples import Mixture, Shares
from pi05_mini.kitchen.recipes import QUICK, Recipe
from pi05_mini.kitchen.teacher import ANY
from pi05_mini.kitchen.things import COLOURS, DISHES, PLACES, SEEN_COUNTERS
from pi05_mini.policy import Policy
from pi05_mini.seeds import evaluation_generator
from pi05_mini.training import run
from pi05_mini.training.trainer import Record, Trainer

FULL = QUICK.with_settings(steps=2400)
ONLY_ACTIONS = Shares(actions=64, subtasks=0, corrections=0, web=0)
SUBTASKS = product(range(len(COLOURS)), range(len(DISHES)), range(ANY, len(PLACES)))


def mixing(mixture: Mixture) -> Recipe:
    parts = 1 if mixture.stage_two == ONLY_ACTIONS else 2  # the second part is the text
    return replace(FULL, mixture=mixture).with_settings(parts=parts)


RECIPES = {
    "full": FULL,
    "insulated": FULL.with_settings(insulate=True),
    "flow_only": mixing(Mixture(ONLY_ACTIONS, ONLY_ACTIONS, switch=0, fast=False, locations=False)),
    "flow_and_fast": mixing(Mixture(ONLY_ACTIONS, ONLY_ACTIONS, locations=False)),
    # The examples that a missing source would have had go to the others.
    "no_web": mixing(Mixture(Shares(40, 24, 0, 0), Shares(30, 27, 7, 0))),
    "no_subtasks": mixing(Mixture(Shares(20, 0, 0, 44), Shares(56, 0, 0, 8), commands=0)),
    "vectors": replace(FULL, phrases=tuple(map(language.say_subtask, SUBTASKS))),
    "varied": replace(FULL, kitchen=replace(FULL.kitchen, counters=SEEN_COUNTERS, all_wordings=True)),
}


@dataclass(frozen=True)
class Runs:
    """A folder of trained variants. Whatever is missing from it gets trained, or finished, on first use."""

    folder: Path
    bfloat16: bool = False

    def policy(self, variant: str, seed: int) -> Policy:
        out = self.folder / f"{variant}-{seed}"
        if not out.exists():
            policy, trainer = RECIPES[variant].with_settings(seed=seed, bfloat16=self.bfloat16).begin()
            policy.notes |= self.stamp("variants")
            train(policy, trainer, out)
        return self.load(out, "variants")

    def stamp(self, module: str) -> dict[str, Any]:
        """Notes by which a policy is known to be what this module of the experiments would train today."""
        precision = "bfloat16" if self.bfloat16 else "float32"
        return {"experiment": {"code": code_digest(module), "precision": precision}}

    def load(self, out: Path, module: str) -> Policy:
        policy = pi05_mini.load(out)
        if any(policy.notes.get(name) != value for name, value in self.stamp(module).items()):
            raise CheckpointError(
                f"{out} was trained with other settings or code. Remove it, or use another folder."
            )
        return policy


def train(policy: Policy, trainer: Trainer, out: Path) -> None:
    """Along the way, test ten times whether the policy picks up what it is told to."""

    def probe(history: list[Record]) -> None:
        if len(history) % (trainer.settings.steps // 10) == 0:
            rng = evaluation_generator(1)
            grasped = evaluate.grasps_first(policy, scenes.reset(scenes.SMALL, 128, rng), rng)
            history[-1]["named_object"] = grasped.float().mean().item()

    run.run(policy, trainer, out, probe)


def pooled(passed: torch.Tensor) -> dict[str, Any]:
    """The rate over all of (seeds, episodes), and each seed's own. The interval knows nothing of seeds."""
    return {**evaluate.rate(passed.flatten()), "seeds": [evaluate.rate(row)["rate"] for row in passed]}


def prepare(runs: Runs, variant: str, seed: int) -> None:
    """One worker's job."""
    torch.set_num_threads(1)
    runs.policy(variant, seed)
