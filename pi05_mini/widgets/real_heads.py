"""Every attention map of a trained language model, on one sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed


class RealHeads(Figure):
    """`weights` is layers × h × N × N. `finds` names heads worth a visit, each as (layer, head)."""

    layer = traitlets.Int(0).tag(sync=True)
    head = traitlets.Int(0).tag(sync=True)

    def __init__(
        self,
        words: Sequence[str],
        weights: Tensor,
        finds: Mapping[str, tuple[int, int]],
        *,
        caption: str,
        **state: Any,
    ) -> None:
        data = {"words": words, "weights": packed(weights), "finds": finds}
        super().__init__(data=data, caption=caption, **state)
