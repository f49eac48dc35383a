"""A model with all that it needs to meet a robot: an observation goes in, a subtask or actions come out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from pi05_mini.errors import InputError
from pi05_mini.inputs.images import letterbox
from pi05_mini.inputs.normalize import Normalizer, origin
from pi05_mini.inputs.prompt import robot_prompt, state_bins
from pi05_mini.inputs.tokenizer import BOS, EOS, Tokenizer, pad
from pi05_mini.model import Pi05, Prefix, flow


@dataclass(frozen=True)
class Conventions:
    """How the training data was presented. The weights cannot tell, and are useless without it."""

    cameras: tuple[str, ...]
    state: Normalizer
    actions: Normalizer
    relative: tuple[int, ...] = ()  # action dimensions that are measured from the current state
    max_tokens: int = 200


class Observation(NamedTuple):
    """A batch of what robots see and feel."""

    images: Tensor  # (B, C, 3, S, S), RGB in [-1, 1]
    image_mask: Tensor  # (B, C), false for a missing camera
    state: Tensor  # (B, state_dim), in robot units


class Answer(NamedTuple):
    """Text that the model wrote."""

    text: str
    tokens: list[int]  # with the closing EOS, if it was reached
    logits: Tensor  # (tokens, V): the scores from which each token was picked


@dataclass
class Policy:
    model: Pi05
    tokenizer: Tokenizer
    conventions: Conventions
    notes: dict[str, Any] = field(
        default_factory=dict
    )  # JSON that is saved along, such as how it was trained

    @property
    def cameras(self) -> list[str]:
        return list(self.conventions.cameras)

    @property
    def state_dim(self) -> int:
        return len(self.conventions.state.centre)

    @property
    def action_dim(self) -> int:
        return len(self.conventions.actions.centre)

    @property
    def device(self) -> torch.device:
        return self.model.backbone.table.device

    def plan(self, images: Mapping[str, Any], state: ArrayLike, prompt: str) -> str:
        """The next subtask of the task in `prompt`."""
        observation = self.observe(images, state)
        return self.write(observation, self.prompts(observation, [prompt], "Subtask"))[0].text

    def act(
        self,
        images: Mapping[str, Any],
        state: ArrayLike,
        prompt: str,
        *,
        noise: ArrayLike | None = None,
        steps: int = flow.STEPS,
    ) -> NDArray[np.float32]:
        """The next chunk, steps × dimensions, in robot units. The same noise gives the same chunk."""
        observation = self.observe(images, state)
        start = self.noise(1) if noise is None else torch.as_tensor(noise, dtype=torch.float32)[None]
        return self.denoise(observation, self.prompts(observation, [prompt]), start, steps)[-1, 0].numpy()

    def save(self, folder: str | PathLike[str]) -> None:
        """Write one complete checkpoint, which `pi05_mini.load` opens."""
        from pi05_mini.checkpoints.native import save

        save(self, folder)

    # The stages of `plan` and `act`. From `prompts` on they take batches, and training shares them.

    def observe(self, images: Mapping[str, Any], state: ArrayLike) -> Observation:
        size = self.model.config.image_size
        black = torch.full((3, size, size), -1.0)
        pixels = torch.stack(
            [letterbox(images[name], size) if name in images else black for name in self.cameras]
        )
        present = torch.tensor([name in images for name in self.cameras])
        return Observation(pixels[None], present[None], torch.as_tensor(state, dtype=torch.float32)[None])

    def prompts(
        self, observation: Observation, texts: Sequence[str], cue: Literal["Action", "Subtask"] = "Action"
    ) -> list[str]:
        bins = state_bins(self.conventions.state.normalize(observation.state)).tolist()
        return [robot_prompt(text, row, cue) for text, row in zip(texts, bins, strict=True)]

    def tokenize(self, prompts: Sequence[str]) -> list[list[int]]:
        rows = [[BOS, *ids] for ids in self.tokenizer.encode(prompts)]
        if (longest := max(map(len, rows))) > self.conventions.max_tokens:
            raise InputError(
                f"The prompt takes {longest} tokens, and {self.conventions.max_tokens} fit. Shorten it."
            )
        return rows

    def read(self, observation: Observation, prompts: Sequence[str]) -> Prefix:
        inputs = (observation.images, observation.image_mask, *pad(self.tokenize(prompts)))
        return self.model.read(*(tensor.to(self.device) for tensor in inputs))

    @torch.no_grad()
    def write(self, observation: Observation, prompts: Sequence[str], limit: int = 24) -> list[Answer]:
        """Continue each prompt with the likeliest tokens, up to EOS or the limit."""
        steps, ended = [], torch.zeros(len(prompts), dtype=torch.bool)
        for token, scores in islice(self.model.write(self.read(observation, prompts)), limit):
            steps.append((token, scores))
            ended |= token.cpu() == EOS
            if ended.all():
                break
        tokens, logits = (torch.stack(column, dim=1).cpu() for column in zip(*steps, strict=True))
        rows = [row[: row.index(EOS) + 1] if EOS in row else row for row in tokens.tolist()]
        return [Answer(self.tokenizer.decode(row), row, logits[i, : len(row)]) for i, row in enumerate(rows)]

    def noise(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        return torch.randn(
            count, self.model.config.horizon, self.model.config.action_dim, generator=generator
        )

    @torch.no_grad()
    def denoise(
        self, observation: Observation, prompts: Sequence[str], noise: Tensor, steps: int = flow.STEPS
    ) -> Tensor:
        """Every stage from noise to actions, in robot units: (steps + 1, B, H, action_dim)."""
        path = self.model.denoise(self.read(observation, prompts), noise.to(self.device), steps)
        return self.to_robot(path.cpu(), observation.state)

    def to_model(self, actions: Tensor, state: Tensor) -> Tensor:
        """Chunks (B, H, action_dim) in robot units, as the model learns them: (B, H, A)."""
        actions = actions - origin(state, self.conventions.relative, self.action_dim)
        padding = self.model.config.action_dim - self.action_dim
        return torch.nn.functional.pad(self.conventions.actions.normalize(actions), (0, padding))

    def to_robot(self, actions: Tensor, state: Tensor) -> Tensor:
        """The reverse of `to_model`."""
        actions = self.conventions.actions.restore(actions[..., : self.action_dim])
        return actions + origin(state, self.conventions.relative, self.action_dim)
