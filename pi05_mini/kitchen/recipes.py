"""The recipes that train a kitchen policy from scratch."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch

from pi05_mini.kitchen import scenes
from pi05_mini.kitchen.examples import Mixture, curriculum
from pi05_mini.kitchen.scenes import Kitchen
from pi05_mini.kitchen.things import CHUNK, IMAGE_SIZE
from pi05_mini.kitchen.untrained import untrained_policy
from pi05_mini.model import Config
from pi05_mini.policy import Policy
from pi05_mini.training.trainer import Settings, Trainer


@dataclass(frozen=True)
class Recipe:
    kitchen: Kitchen
    sizes: Config
    mixture: Mixture
    settings: Settings
    phrases: tuple[str, ...] = ()  # each is read and written as a single token, and so as one learned vector

    @property
    def samples(self) -> int:
        return self.settings.steps * sum(self.mixture.stage_two)

    def with_settings(self, **changes: Any) -> "Recipe":
        return replace(self, settings=replace(self.settings, **changes))

    def notes(self) -> dict[str, Any]:
        """The recipe as a saved policy records it."""
        return json.loads(
            json.dumps({name: asdict(getattr(self, name)) for name in ("kitchen", "mixture", "settings")})
        )

    def begin(self, device: str | torch.device = "cpu") -> tuple[Policy, Trainer]:
        """An untrained policy, and the trainer that will teach it."""
        policy = untrained_policy(self.sizes, self.kitchen, self.settings.seed, self.phrases)
        policy.model.to(device)
        policy.notes = self.notes()
        data = curriculum(policy, self.kitchen, self.mixture, self.settings.steps)
        return policy, Trainer(policy.model, data, self.settings)


QUICK = Recipe(
    scenes.SMALL,
    Config(
        image_size=IMAGE_SIZE,
        patch_size=12,
        vision_width=64,
        vision_layers=1,
        vision_heads=2,
        vision_mlp=128,
        width=64,
        layers=3,
        heads=2,
        head_size=32,
        mlp=128,
        expert_width=32,
        expert_mlp=64,
        action_dim=3,
        horizon=CHUNK,
    ),
    Mixture(),
    Settings(steps=3000, rate=4e-3, parts=2, weight_decay=0.02, near_noise=0.5, optimizer="muon"),
)

SHIPPED = Recipe(
    scenes.FULL,
    replace(
        QUICK.sizes, vision_width=96, vision_heads=3, vision_mlp=192, width=96, layers=4, heads=3, mlp=192
    ),
    replace(QUICK.mixture, switch=0.05),
    replace(QUICK.settings, steps=10_000, rate=3e-3, warmup=0.005, cooldown=0.7, weight_decay=0.05),
)

PRESETS = {"quick": QUICK, "shipped": SHIPPED}
