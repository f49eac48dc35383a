"""FAST (arXiv 2501.09747): a chunk of actions as a few tokens, which a language model can learn to write.

Take the cosine transform along time, round it, list the low frequencies first, and shorten that list
with byte-pair encoding. Only the rounding loses anything.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft
import tokenizers
from numpy.typing import ArrayLike, NDArray

from pi05_mini.errors import InputError

ZERO = 0x5000  # the tokenizer library works on text, so the integer n travels as the character ZERO + n


def quantize(chunks: ArrayLike, scale: float) -> NDArray[np.int64]:
    """Normalised chunks (..., H, dims) to whole numbers, (..., frequencies, dims)."""
    return np.rint(scale * scipy.fft.dct(np.asarray(chunks), axis=-2, norm="ortho")).astype(np.int64)


def restore(coefficients: ArrayLike, scale: float) -> NDArray[np.float64]:
    """The transform keeps lengths, so the root-mean-square error is that of the rounding: ≤ 0.5 / scale."""
    return scipy.fft.idct(np.asarray(coefficients) / scale, axis=-2, norm="ortho")


def spell(coefficients: NDArray[np.int64]) -> list[str]:
    """One string a chunk. Unlike the paper we leave off the closing zeros, since EOS says as much."""
    return ["".join(map(chr, np.trim_zeros(chunk.ravel(), "b") + ZERO)) for chunk in coefficients]


@dataclass(frozen=True)
class Fast:
    pairs: tokenizers.Tokenizer
    scale: float
    shape: tuple[int, int]  # steps and dimensions of a chunk
    largest: int  # the alphabet runs from minus this to plus this

    @classmethod
    def fit(cls, chunks: ArrayLike, scale: float = 10, size: int = 1024) -> "Fast":
        """Learn the commonest pairs in sample chunks, (B, H, dims). The defaults are the paper's."""
        coefficients = quantize(chunks, scale)
        # Room for any chunk within ±2, twice the normalised range, even if no sample came near that.
        largest = int(max(2 * scale * coefficients.shape[1] ** 0.5 + 1, np.abs(coefficients).max()))
        if 2 * largest + 1 > size:
            raise InputError(f"At scale {scale}, FAST needs {2 * largest + 1} tokens or more, not {size}.")
        alphabet = [chr(ZERO + n) for n in range(-largest, largest + 1)]
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=size, initial_alphabet=alphabet, show_progress=False
        )
        pairs = tokenizers.Tokenizer(tokenizers.models.BPE())
        pairs.train_from_iterator(spell(coefficients), trainer)
        return cls(pairs, scale, (coefficients.shape[1], coefficients.shape[2]), largest)

    def encode(self, chunks: ArrayLike) -> list[list[int]]:
        chunks = np.asarray(chunks)
        if chunks.shape[1:] != self.shape:
            raise InputError(
                f"Chunks of {self.shape[0]} × {self.shape[1]} were expected, not {chunks.shape[1:]}."
            )
        # The library would silently drop a number that its alphabet lacks.
        if (
            not np.isfinite(chunks).all()
            or np.abs(coefficients := quantize(chunks, self.scale)).max() > self.largest
        ):
            raise InputError("These actions are too large for FAST, or not finite. Normalise them first.")
        return [text.ids for text in self.pairs.encode_batch_fast(spell(coefficients))]

    def decode(self, tokens: Sequence[int]) -> NDArray[np.float64]:
        """One chunk, (H, dims)."""
        pieces = [self.pairs.id_to_token(token) or "" for token in tokens]
        room = self.shape[0] * self.shape[1]
        if not all(pieces) or sum(map(len, pieces)) > room:
            raise InputError(
                f"These tokens do not spell a chunk of {self.shape[0]} × {self.shape[1]} numbers."
            )
        numbers = [ord(letter) - ZERO for letter in "".join(pieces)]
        return restore(np.reshape([*numbers, *[0] * (room - len(numbers))], self.shape), self.scale)
