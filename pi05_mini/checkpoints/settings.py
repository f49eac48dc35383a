"""Check the settings in a checkpoint's JSON files: their types, and that we implement them."""

from typing import Any, TypeVar

import msgspec

from pi05_mini.errors import CheckpointError

T = TypeVar("T")


def typed(contents: Any, kind: type[T], where: object) -> T:
    """Parsed JSON as a record. An absent field takes its default, and a mistyped one is refused."""
    try:
        return msgspec.convert(contents, kind)
    except msgspec.ValidationError as error:
        raise CheckpointError(f"{where} cannot be used: {error}") from error


def require(settings: object, **implemented: Any) -> None:
    """Refuse a setting that would change the model's output and that we do not implement."""
    for name, value in implemented.items():
        if (found := getattr(settings, name)) != value:
            raise CheckpointError(f"The setting {name} is {found!r}; only {value!r} is implemented.")
