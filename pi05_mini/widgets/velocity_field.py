"""Flow matching on one number: the lines that train it, the field that it learns, and Euler steps on that."""

from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.model import flow
from pi05_mini.widgets.figure import Figure

LIMIT = 2.4  # the drawing runs from minus this to this
STEPS = (1, 2, 3, 5, 10, 20)


class VelocityField(Figure):
    """`actions` and `noise` are training pairs, each (n, 1, 1). `velocity` has learned from many such."""

    steps = traitlets.Int(10).tag(sync=True)

    @torch.no_grad()
    def __init__(
        self, velocity: flow.Velocity, actions: Tensor, noise: Tensor, *, caption: str, **state: Any
    ) -> None:
        t, x = torch.cartesian_prod(torch.linspace(1, 0.1, 10), torch.linspace(-2.1, 2.1, 15)).T
        starts = torch.special.ndtri((torch.arange(14) + 0.5) / 14)  # evenly spread, as noise goes
        data = {
            "limit": LIMIT,
            "pairs": torch.stack([noise.flatten(), actions.flatten()], dim=1),
            "arrows": torch.stack([t, x, velocity(x[:, None, None], t).flatten()], dim=1),
            "walks": {n: flow.integrate(velocity, starts[:, None, None], n).flatten(1).T for n in STEPS},
        }
        super().__init__(data=data, caption=caption, **state)
