"""RoPE: a query and a key as the hands of dials, which their positions turn."""

from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.model.gemma import rope, rotation
from pi05_mini.widgets.figure import Figure

REACH = 12  # how far each slider goes


class Dials(Figure):
    """`q` and `k` hold d numbers each. Three of their d/2 pairs are drawn; the score uses all."""

    start = traitlets.Int(0, min=0, max=REACH).tag(sync=True)  # the key's position
    gap = traitlets.Int(0, min=0, max=REACH).tag(sync=True)  # how much later the query stands

    def __init__(self, q: Tensor, k: Tensor, *, caption: str, **state: Any) -> None:
        d, count = len(q), 2 * REACH + 1
        turn = rotation(torch.arange(count)[None], d)
        q, k = (rope(x.expand(1, 1, count, d), turn)[0, 0] for x in (q, k))  # at every position
        pairs = [0, d // 16, d // 8]
        data = {
            "reach": REACH,
            "pairs": pairs,
            "hands": [x.unflatten(1, (2, -1)).mT[:, pairs] for x in (q, k)],
            "scores": q @ k.T / d**0.5,
        }
        super().__init__(data=data, caption=caption, **state)
