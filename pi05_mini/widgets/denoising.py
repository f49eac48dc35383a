"""A kitchen chunk as it goes from noise to actions."""

from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.kitchen.world import Scene
from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure


class Denoising(Figure):
    """`path` is one kitchen's share of `Policy.denoise`: (steps + 1, H, 3)."""

    step = traitlets.Int(0).tag(sync=True)  # Euler steps taken

    def __init__(self, scene: Scene, path: Tensor, *, caption: str, **state: Any) -> None:
        data = {"art": stage.art_for(scene), "film": stage.film(scene), "path": path.round(decimals=3)}
        super().__init__(data=data, caption=caption, **state)
