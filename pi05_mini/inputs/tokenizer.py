"""Text to token ids and back."""

from collections.abc import Sequence

import tokenizers
import torch
from torch import Tensor

PAD, EOS, BOS = 0, 1, 2  # PaliGemma's ids, which our own vocabularies keep


class Tokenizer:
    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self.backend = backend

    def __len__(self) -> int:
        return self.backend.get_vocab_size()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's ids, without BOS or EOS."""
        return [text.ids for text in self.backend.encode_batch_fast(list(texts), add_special_tokens=False)]

    def decode(self, ids: Sequence[int]) -> str:
        return self.backend.decode(list(ids))

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """Each id as the vocabulary spells it."""
        return [self.backend.id_to_token(i) or f"<{i}>" for i in ids]


def pad(rows: Sequence[Sequence[int]], length: int | None = None) -> tuple[Tensor, Tensor]:
    """Rows of ids as tokens and token mask, both (B, T), padded on the right to `length` or to the longest."""
    lengths = [len(row) for row in rows]
    length = length or max(lengths)
    tokens = torch.tensor([[*row, *[PAD] * (length - len(row))] for row in rows])
    return tokens, torch.arange(length) < torch.tensor(lengths)[:, None]
