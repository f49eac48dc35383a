"""What one action token attends to, at each flow step."""

from collections.abc import Sequence
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.kitchen.world import Scene
from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed


class ExpertReads(Figure):
    """`weights` is (steps, H, K), over the patches, then `tokens`, then the actions. `path` is the drafts."""

    step = traitlets.Int(0).tag(sync=True)  # Euler steps taken
    action = traitlets.Int(0).tag(sync=True)  # the token that asks

    def __init__(
        self,
        scene: Scene,
        tokens: Sequence[dict[str, str]],
        weights: Tensor,
        path: Tensor,
        *,
        caption: str,
        **state: Any,
    ) -> None:
        _, horizon, keys = weights.shape
        groups = weights.split([keys - len(tokens) - horizon, len(tokens), horizon], dim=-1)
        data = {
            "art": stage.art_for(scene),
            "film": stage.film(scene),
            "tokens": tokens,
            "path": packed(path),
            "shades": [packed(group / group.amax(dim=(0, 2), keepdim=True)) for group in groups],
            "shares": [group.sum(dim=-1).round(decimals=3) for group in groups],
        }
        super().__init__(data=data, caption=caption, **state)
