"""Flow matching: learn the direction from data to noise, then walk it backward.

Time runs as in openpi's code: t = 1 is noise and t = 0 is data. The π0 and π0.5 papers run it the other way.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Velocity = Callable[[Tensor, Tensor], Tensor]  # (chunk (B, H, A), time (B,)) -> (B, H, A)
STEPS = 10


def sample_time(count: int, generator: torch.Generator | None = None) -> Tensor:
    """Training times, from Beta(1.5, 1): they lean toward noise, where the answer is hardest to see."""
    beta = torch.rand(count, generator=generator) ** (1 / 1.5)  # its distribution function is t^1.5
    return 0.001 + 0.999 * beta


def blend(actions: Tensor, noise: Tensor, t: Tensor) -> Tensor:
    """The point at time t on the straight line from the actions to the noise."""
    t = t[:, None, None]
    return t * noise + (1 - t) * actions


def loss(velocity: Velocity, actions: Tensor, noise: Tensor, t: Tensor) -> Tensor:
    """Squared error against that line's velocity, for each number of the chunk: (B, H, A)."""
    return (velocity(blend(actions, noise, t), t) - (noise - actions)).square()


def integrate(velocity: Velocity, noise: Tensor, steps: int = STEPS) -> Tensor:
    """Euler steps from t = 1 to t = 0. Returns the whole path, noise first: (steps + 1, B, H, A)."""
    path = [noise]
    for step in range(steps):
        t = torch.full_like(noise[:, 0, 0], 1 - step / steps)
        path.append(path[-1] - velocity(path[-1], t) / steps)
    return torch.stack(path)
