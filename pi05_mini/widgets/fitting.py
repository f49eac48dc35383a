"""A network's curve as it trains, beside its loss on the examples and on others that it never sees."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
import traitlets
from torch import Tensor, nn

from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed

GAPS = torch.linspace(-0.85, 0.85, 171)[:, None]  # where the curve is drawn
Examples = tuple[Tensor, Tensor]  # gaps and speeds, each (n, 1)


class Progress:
    """Call it with the step and the network during training. It measures at steps 1, 2, 4, 8 and so on."""

    def __init__(self, examples: Examples, held_out: Examples | None = None) -> None:
        self.examples = examples
        self.held_out = held_out
        self.steps: list[int] = []
        self.curves: list[Tensor] = []
        self.losses: list[float] = []
        self.held_out_losses: list[float] = []

    @torch.no_grad()
    def __call__(self, step: int, network: nn.Module) -> None:
        if step.bit_count() != 1:
            return
        self.steps.append(step)
        self.curves.append(network(GAPS).flatten())
        self.losses.append(F.mse_loss(network(self.examples[0]), self.examples[1]).item())
        if self.held_out:
            self.held_out_losses.append(F.mse_loss(network(self.held_out[0]), self.held_out[1]).item())


class Fitting(Figure):
    """The runs are equally long, and differ in their number of examples."""

    frame = traitlets.Int(0).tag(sync=True)
    run = traitlets.Int(0).tag(sync=True)

    def __init__(self, runs: Sequence[Progress], *, caption: str, **state: Any) -> None:
        data = {
            "gaps": GAPS.flatten(),
            "steps": runs[0].steps,
            "runs": [
                {
                    "examples": torch.cat(run.examples, dim=1),
                    "curves": packed(torch.stack(run.curves), bits=16),
                    "losses": run.losses,
                    "heldOut": run.held_out_losses,
                }
                for run in runs
            ],
        }
        super().__init__(data=data, caption=caption, **{"frame": len(runs[0].steps) - 1, **state})
