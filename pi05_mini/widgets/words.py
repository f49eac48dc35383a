"""A sentence cut into tokens, and the vector that each token looks up."""

from collections.abc import Sequence
from typing import Any

import traitlets

from pi05_mini.policy import Policy
from pi05_mini.runtime.driver import Driver
from pi05_mini.widgets.live import LiveFigure
from pi05_mini.widgets.shipping import packed


class Words(LiveFigure):
    """For a small policy: its whole embedding table travels with the figure."""

    sentence = traitlets.Int(0).tag(sync=True)  # -1 for the reader's own

    def __init__(self, policy: Policy, sentences: Sequence[str], *, caption: str, **state: Any) -> None:
        data = {
            "sentences": [{"text": text, **Driver(policy).tokenize(text)} for text in sentences],
            "table": packed(policy.model.backbone.table[: len(policy.tokenizer)]),
        }
        super().__init__(policy, data=data, caption=caption, **state)
