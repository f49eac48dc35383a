"""Closed-loop rates with their intervals, in one or more views."""

from collections.abc import Mapping
from typing import Any

import traitlets

from pi05_mini.widgets.figure import Figure


class Rates(Figure):
    """`views` maps a view's name to its rows, and a row's label to a rate from a results file.

    A rate with `"seen": False` is marked as met in no training; `notes` says what each view measures.
    """

    view = traitlets.Int(0).tag(sync=True)

    def __init__(
        self,
        views: Mapping[str, Mapping[str, Mapping[str, Any]]],
        *,
        label: str,
        caption: str,
        notes: Mapping[str, str] | None = None,
        **state: Any,
    ) -> None:
        shown = [
            {
                "name": name,
                "note": (notes or {}).get(name, ""),
                "rows": [{"label": k, **v} for k, v in rows.items()],
            }
            for name, rows in views.items()
        ]
        super().__init__(data={"label": label, "views": shown}, caption=caption, **state)
