"""The scale, shift and gate that the flow time sets in each of the expert's layers."""

from typing import Any

import torch
import traitlets

from pi05_mini.model.expert import ActionExpert
from pi05_mini.widgets.figure import Figure


class Modulation(Figure):
    """Shows the norm before each layer's attention, at the times of `steps` Euler steps."""

    step = traitlets.Int(0).tag(sync=True)
    layer = traitlets.Int(0).tag(sync=True)

    @torch.no_grad()
    def __init__(self, expert: ActionExpert, steps: int = 10, *, caption: str, **state: Any) -> None:
        times = 1 - torch.arange(steps) / steps
        time = expert.embed_time(times)
        maps = [block.get_submodule("attention_norm.modulation") for block in expert.blocks]
        layers = torch.stack([modulation(time) for modulation in maps])
        data = {"times": times, "layers": layers.unflatten(-1, (3, -1)).round(decimals=2)}
        super().__init__(data=data, caption=caption, **state)
