"""Text to token ids and back, from a tokenizer.json or a SentencePiece model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece
import tokenizers
import torch
from torch import Tensor

from pi05_mini.errors import CheckpointError, InputError
from pi05_mini.files import BUGS

PAD, EOS, BOS = 0, 1, 2  # PaliGemma's ids, which our own vocabularies keep
CONTROL = frozenset((PAD, EOS, BOS))


class Tokenizer:
    filename = "tokenizer.json"

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        self.backend = backend

    def __len__(self) -> int:
        return self.backend.get_vocab_size()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's ids, without BOS or EOS. A text that spells "<eos>" gets those five characters."""
        rows = self.backend.encode_batch_fast(list(texts), add_special_tokens=False)
        return [self._no_control(text, row.ids) for text, row in zip(texts, rows, strict=True)]

    def decode(self, ids: Sequence[int]) -> str:
        return self.backend.decode(list(ids))

    def pieces(self, ids: Sequence[int]) -> list[str]:
        """Each id as the vocabulary spells it."""
        return [self.backend.id_to_token(i) or f"<{i}>" for i in ids]

    def to_bytes(self) -> bytes:
        """The contents of its file."""
        return self.backend.to_str(pretty=True).encode()

    def _no_control(self, text: str, ids: list[int]) -> list[int]:
        if not CONTROL.isdisjoint(ids):
            ids = self._spell_out(text)
        if found := sorted(CONTROL.intersection(ids)):
            raise InputError(
                f"Part of the prompt reads as the control token {self.pieces(found)[0]}. Reword it."
            )
        return ids

    def _spell_out(self, text: str) -> list[int]:
        return self._literal.encode(text, add_special_tokens=False).ids

    @cached_property
    def _literal(self) -> tokenizers.Tokenizer:
        copy = tokenizers.Tokenizer.from_str(self.backend.to_str())
        copy.encode_special_tokens = True
        return copy


class SentencePieceTokenizer(Tokenizer):
    """The form in which openpi reads PaliGemma's vocabulary."""

    filename = "tokenizer.model"

    def __init__(self, model: bytes) -> None:
        if not model:
            raise InputError("the file is empty.")
        self.processor = sentencepiece.SentencePieceProcessor()
        self.processor.LoadFromSerializedProto(model)

    def __len__(self) -> int:
        return self.processor.vocab_size()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._no_control(text, self.processor.encode(text)) for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        return self.processor.decode([i for i in ids if i < len(self)])

    def pieces(self, ids: Sequence[int]) -> list[str]:
        return [self.processor.id_to_piece(i) if i < len(self) else f"<{i}>" for i in ids]

    def to_bytes(self) -> bytes:
        return self.processor.serialized_model_proto()

    def _spell_out(self, text: str) -> list[int]:
        return [i for character in text for i in self.processor.encode(character)]


def read_tokenizer(path: Path) -> Tokenizer:
    """A .json file is read by `tokenizers`, and any other by SentencePiece."""
    tokenizer: Tokenizer
    try:
        if path.suffix.lower() == ".json":
            tokenizer = Tokenizer(tokenizers.Tokenizer.from_str(path.read_text(encoding="utf-8-sig")))
            tokenizer.backend.no_truncation()  # a saved setting would cut long prompts without a word
            tokenizer.backend.no_padding()
            bos = tokenizer.backend.token_to_id("<bos>")
        else:
            tokenizer = SentencePieceTokenizer(path.read_bytes())
            bos = tokenizer.processor.bos_id()
    except BUGS:
        raise
    except Exception as error:  # `tokenizers` raises nothing narrower
        raise CheckpointError(f"{path} is not a tokenizer.json or a SentencePiece model: {error}") from error
    if bos not in (None, BOS):
        raise CheckpointError(f"{path} gives BOS the id {bos}, and π0.5 reads it as {BOS}: wrong tokenizer.")
    return tokenizer


def pad(rows: Sequence[Sequence[int]], length: int | None = None) -> tuple[Tensor, Tensor]:
    """Rows of ids as tokens and token mask, both (B, T), padded on the right to `length` or the longest."""
    lengths = [len(row) for row in rows]
    length = length or max(lengths)
    tokens = torch.tensor([[*row, *[PAD] * (length - len(row))] for row in rows])
    return tokens, torch.arange(length) < torch.tensor(lengths)[:, None]
