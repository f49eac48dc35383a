"""A sentence cut into tokens, and the vector that each token looks up."""

from collections.abc import Sequence
from typing import Any

import traitlets

from pi05_mini.inputs.prompt import check_prompt
from pi05_mini.policy import Policy
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import packed


class Words(Figure):
    """For a small policy: its whole embedding table travels with the figure."""

    sentence = traitlets.Int(0).tag(sync=True)

    def __init__(self, policy: Policy, sentences: Sequence[str], *, caption: str, **state: Any) -> None:
        for text in sentences:
            check_prompt(text)
        tokenizer = policy.tokenizer
        data = {
            "sentences": [
                {"text": text, "ids": ids, "pieces": tokenizer.pieces(ids)}
                for text, ids in zip(sentences, tokenizer.encode(sentences), strict=True)
            ],
            "table": packed(policy.model.backbone.table[: len(tokenizer)]),
        }
        super().__init__(data=data, caption=caption, **state)
