"""Robot units to the model's units and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor


@dataclass(frozen=True)
class Normalizer:
    """x -> (x - centre) / spread, for each dimension."""

    mode: Literal["quantile", "mean_std"]
    centre: tuple[float, ...]
    spread: tuple[float, ...]

    @classmethod
    def fit(cls, values: Tensor) -> "Normalizer":
        """Send the 1st and 99th percentiles of values (..., dims) to -1 and 1, as openpi does."""
        low, high = values.flatten(0, -2).double().quantile(torch.tensor([0.01, 0.99]).double(), dim=0)
        spread = (high - low + 1e-6) / 2
        return cls("quantile", tuple((low + spread).tolist()), tuple(spread.tolist()))

    def normalize(self, x: Tensor) -> Tensor:
        return (x - x.new_tensor(self.centre)) / x.new_tensor(self.spread)

    def restore(self, x: Tensor) -> Tensor:
        return x * x.new_tensor(self.spread) + x.new_tensor(self.centre)


def origin(state: Tensor, relative: Sequence[int], action_dim: int) -> Tensor:
    """What actions are measured from: the current state in the relative dimensions, else zero. (B, 1, dims)"""
    zero = torch.zeros_like(state[:, 0])
    return torch.stack([state[:, i] if i in relative else zero for i in range(action_dim)], dim=-1)[:, None]
