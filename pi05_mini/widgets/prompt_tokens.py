"""A prompt's tokens, in the form that lib/tokens.js draws."""

from collections.abc import Sequence

from pi05_mini.inputs.tokenizer import Tokenizer


def prompt_tokens(tokenizer: Tokenizer, ids: Sequence[int]) -> list[dict[str, str]]:
    """The numbers after the cue "State:" are the state, and all else is text."""
    pieces = tokenizer.pieces(ids)
    cue = pieces.index("State:") if "State:" in pieces else len(pieces)
    return [
        {"text": piece, "role": "state" if i > cue and piece.isdigit() else "text"}
        for i, piece in enumerate(pieces)
    ]
