"""One chunk's trip through FAST, at several scales."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from pi05_mini.inputs.fast import Fast, quantize
from pi05_mini.widgets.figure import Figure

SHOWN = 12  # frequencies


class FastTokens(Figure):
    """`chunk` is normalised, H × dims. There is one `Fast` for each stop of the slider."""

    stop = traitlets.Int(0).tag(sync=True)

    def __init__(
        self, chunk: ArrayLike, names: Sequence[str], coders: Sequence[Fast], *, caption: str, **state: Any
    ) -> None:
        chunk, stops = np.asarray(chunk), []
        for fast in coders:
            [tokens] = fast.encode(chunk[None])
            whole, back = quantize(chunk, fast.scale), fast.decode(tokens)
            stops.append(
                {
                    "scale": fast.scale,
                    "whole": whole[:SHOWN].T,
                    "kept": int(np.count_nonzero(whole)),
                    "tokens": tokens,
                    "back": back.T,
                    "error": float(np.sqrt(np.mean((back - chunk) ** 2))),
                }
            )
        super().__init__(
            data={"chunk": chunk.T, "names": list(names), "stops": stops}, caption=caption, **state
        )
