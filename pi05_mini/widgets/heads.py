"""A few heads on one sentence: what each reads, and how their outputs are joined."""

from collections.abc import Sequence
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure


class Heads(Figure):
    """`weights` is h × N × N, the heads' `outputs` are h × N × d, and their `projected` join is N × D."""

    word = traitlets.Int(0).tag(sync=True)
    head = traitlets.Int(0).tag(sync=True)

    def __init__(
        self,
        words: Sequence[str],
        names: Sequence[str],
        weights: Tensor,
        outputs: Tensor,
        projected: Tensor,
        *,
        caption: str,
        **state: Any,
    ) -> None:
        data = {"words": words, "names": names, "weights": weights, "outputs": outputs, "out": projected}
        super().__init__(data=data, caption=caption, **state)
