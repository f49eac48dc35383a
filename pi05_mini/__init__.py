"""A small, complete π0.5. Start with `pi05_mini.load("kitchen")`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pi05_mini.errors import CheckpointError, Error, InputError

if TYPE_CHECKING:
    from pi05_mini.checkpoints import load, load_model
    from pi05_mini.model import Config, Pi05
    from pi05_mini.policy import Policy

__all__ = ["CheckpointError", "Config", "Error", "InputError", "Pi05", "Policy", "load", "load_model"]

# Importing PyTorch takes seconds, which `pi05-mini --help` should not have to wait for.
_HOMES = {
    "load": "checkpoints",
    "load_model": "checkpoints",
    "Config": "model",
    "Pi05": "model",
    "Policy": "policy",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
