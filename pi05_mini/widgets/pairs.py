"""Success over the grid of colours and kinds."""

from collections.abc import Mapping
from typing import Any

import traitlets

from pi05_mini.kitchen.things import COLOURS, DISHES, HELD_OUT
from pi05_mini.widgets import stage
from pi05_mini.widgets.figure import Figure


class Pairs(Figure):
    """`grids` maps a policy's name to one of its grids in the results of `experiments.composition`."""

    policy = traitlets.Int(0).tag(sync=True)

    def __init__(self, grids: Mapping[str, Mapping[str, Any]], *, caption: str, **state: Any) -> None:
        data = {
            "grids": [{"name": name, **grid} for name, grid in grids.items()],
            "colours": COLOURS,
            "kinds": DISHES,
            "heldOut": [" ".join(pair) for pair in HELD_OUT],
            "things": stage.art_for()["things"],
        }
        super().__init__(data=data, caption=caption, **state)
