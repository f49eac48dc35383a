"""π0.5's attention mask, for a row of tokens whose make-up the reader chooses."""

from collections.abc import Sequence
from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.model.mask import block_mask
from pi05_mini.widgets.figure import Figure

MOST = {"image": 16, "text": 8, "padding": 4, "generated": 6, "action": 6}  # in the row's order


def whole_mask(kinds: Sequence[str]) -> Tensor:
    """The masks that `Pi05.read` and `Prefix.append` make in turn, as one table, (N, N)."""
    padding, generated, action = (
        torch.tensor([kind == name for kind in kinds]) for name in ("padding", "generated", "action")
    )
    starts_block = generated | (action & (action.cumsum(0) == 1))
    return block_mask(~padding[None], starts_block[None])[0] & ~(action[:, None] & generated)


class MaskGrid(Figure):
    """Python makes the mask of the longest row. The view leaves out the tokens that are not wanted."""

    image = traitlets.Int(9, min=1, max=MOST["image"]).tag(sync=True)
    text = traitlets.Int(5, min=1, max=MOST["text"]).tag(sync=True)
    padding = traitlets.Int(2, min=0, max=MOST["padding"]).tag(sync=True)
    generated = traitlets.Int(4, min=0, max=MOST["generated"]).tag(sync=True)
    action = traitlets.Int(4, min=0, max=MOST["action"]).tag(sync=True)
    row = traitlets.Int(0, min=0).tag(sync=True)

    def __init__(self, *, caption: str, **state: Any) -> None:
        kinds = [kind for kind, most in MOST.items() for _ in range(most)]
        data = {"most": MOST, "kinds": kinds, "mask": whole_mask(kinds).int()}
        super().__init__(data=data, caption=caption, **state)
