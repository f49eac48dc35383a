"""Read and write checkpoints."""

from os import PathLike
from pathlib import Path

from pi05_mini.checkpoints import native
from pi05_mini.model import Pi05
from pi05_mini.policy import Policy

KITCHEN = Path(__file__).parent.parent / "kitchen" / "weights"


def load(source: str | PathLike[str]) -> Policy:
    return native.load(KITCHEN if source == "kitchen" else Path(source))


def load_model(source: str | PathLike[str]) -> Pi05:
    return load(source).model
