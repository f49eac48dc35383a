"""A line with one parameter beside its loss, turned by hand or by gradient descent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure

SETTINGS = torch.linspace(-1, 7, 41)  # the values of the parameter over which the loss is drawn


class OneParameter(Figure):
    """`walks` maps a learning rate to the values that the parameter took. With none, the reader sets it."""

    step = traitlets.Int(0).tag(sync=True)  # along a walk, or else along SETTINGS
    walk = traitlets.Int(0).tag(sync=True)

    def __init__(
        self,
        gap: Tensor,
        speed: Tensor,
        loss: Callable[[Tensor], Tensor],
        walks: Mapping[float, Sequence[float]] | None = None,
        *,
        caption: str,
        **state: Any,
    ) -> None:
        @torch.enable_grad()
        def point(setting: float) -> list[float]:
            w = torch.tensor(setting, requires_grad=True)
            height = loss(w)
            (slope,) = torch.autograd.grad(height, w)
            return [setting, height.item(), slope.item()]

        data = {
            "examples": torch.stack([gap, speed], dim=1),
            "bowl": [point(setting) for setting in SETTINGS.tolist()],
            "rates": list(walks or {}),
            "walks": [[point(setting) for setting in walk] for walk in (walks or {}).values()],
        }
        super().__init__(data=data, caption=caption, **state)
