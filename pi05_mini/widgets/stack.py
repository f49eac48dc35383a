"""What a deep stack of blocks does to a few tokens, under several designs."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed

SHOWN = 48  # of each vector's numbers


def summary(streams: Tensor) -> dict[str, Any]:
    """Each depth's vectors at a common size, and that size: None once the numbers have overflowed."""
    sizes = streams.double().square().mean((1, 2)).sqrt()
    shapes = (streams / sizes[:, None, None]).nan_to_num(0, 0, 0)
    return {
        "vectors": packed(shapes[..., :SHOWN].clamp(-3, 3)),
        "sizes": [size.item() if size.isfinite() else None for size in sizes],
    }


class Stack(Figure):
    """Each design holds the tokens before the first block and after every one, (blocks + 1) × N × D."""

    depth = traitlets.Int(0).tag(sync=True)

    def __init__(
        self, words: Sequence[str], designs: Mapping[str, Tensor], *, caption: str, **state: Any
    ) -> None:
        data = {"words": words, "designs": [{"name": name, **summary(x)} for name, x in designs.items()]}
        super().__init__(data=data, caption=caption, **state)
