"""Paths round a vase, as they change with training or with flow time."""

from collections.abc import Mapping, Sequence
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed


class Detours(Figure):
    """`shown` is the demonstrations, (n, H, 2); the vase stands at the origin.

    Each run, under its number of Euler steps, is a film (frames, n, H, 2) and a note on it. The slider that
    plays it is called `clock`, and reads `ticks`.
    """

    steps = traitlets.Int(1).tag(sync=True)  # the run
    frame = traitlets.Int(0).tag(sync=True)

    def __init__(
        self,
        shown: Tensor,
        radius: float,
        runs: Mapping[int, tuple[Tensor, str]],
        *,
        clock: str,
        ticks: Sequence[str],
        caption: str,
        **state: Any,
    ) -> None:
        data = {
            "shown": shown.round(decimals=2),
            "radius": radius,
            "runs": {steps: {"film": packed(film, 16), "note": note} for steps, (film, note) in runs.items()},
            "clock": clock,
            "ticks": ticks,
        }
        super().__init__(data=data, caption=caption, **{"frame": len(ticks) - 1, **state})
