"""Which weights each loss reaches, measured on one real batch."""

from typing import Any

import torch
import traitlets

from pi05_mini.model import Pi05
from pi05_mini.seeds import generator
from pi05_mini.training.losses import Batch, losses
from pi05_mini.widgets.figure import Figure


@torch.enable_grad()
def gradient_sizes(model: Pi05, batch: Batch, insulate: bool) -> dict[str, dict[str, float]]:
    """For the "text" and the "flow" loss, the gradient's length in the vision tower and in each block."""
    boxes = [
        "vision",
        *(f"{side}.blocks.{i}" for side in ("backbone", "expert") for i in range(model.config.layers)),
    ]
    sizes: dict[str, dict[str, float]] = {}
    for name, loss in losses(model, batch, generator(0), insulate).items():
        sizes[name] = {}
        for box in boxes:
            weights = list(model.get_submodule(box).parameters())
            found = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
            sizes[name][box] = torch.nn.utils.parameters_to_vector(found).norm().item()
    return sizes


class Gradients(Figure):
    loss = traitlets.Enum(["text", "flow"], "flow").tag(sync=True)
    insulate = traitlets.Bool(False).tag(sync=True)

    def __init__(self, model: Pi05, batch: Batch, *, caption: str, **state: Any) -> None:
        sizes = [gradient_sizes(model, batch, insulate) for insulate in (False, True)]
        super().__init__(data={"layers": model.config.layers, "sizes": sizes}, caption=caption, **state)
