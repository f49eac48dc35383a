"""Which patches of a photograph a vision tower finds alike."""

from collections.abc import Mapping
from typing import Any

import traitlets
from torch import Tensor

from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import image_url, packed


class Likeness(Figure):
    """`layers` names P × P tables of cosines between the patches of the square `photo`."""

    patch = traitlets.Int(0).tag(sync=True)
    layer = traitlets.Int(0).tag(sync=True)

    def __init__(self, photo: Any, layers: Mapping[str, Tensor], *, caption: str, **state: Any) -> None:
        data = {
            "photo": image_url(photo),
            "names": list(layers),
            "cosines": [packed(table.clamp(min=0)) for table in layers.values()],
        }
        super().__init__(data=data, caption=caption, **state)
