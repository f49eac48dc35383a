"""One layer of the backbone beside one of the expert, with the shapes that pass through."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import traitlets

from pi05_mini.model import Config
from pi05_mini.widgets.figure import Figure


class TwoStreams(Figure):
    """`models` maps a name to a model's sizes and the number of tokens in its prefix."""

    model = traitlets.Int(0).tag(sync=True)

    def __init__(self, models: Mapping[str, tuple[Config, int]], *, caption: str, **state: Any) -> None:
        sizes = [
            {"name": name, "prefix": count, **asdict(config)} for name, (config, count) in models.items()
        ]
        super().__init__(data={"models": sizes}, caption=caption, **state)
