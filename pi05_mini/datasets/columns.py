"""Which of a dataset's columns make up the state and the action, and what their numbers are called."""

from collections.abc import Mapping, Sequence
from typing import Any

from pi05_mini.errors import InputError

USUAL = {  # LeRobot's, openpi's, and those of openpi's converter for DROID
    "state": (["observation.state"], ["state"], ["joint_position", "gripper_position"]),
    "action": (["action"], ["actions"]),
}
BOOKKEEPING = ("timestamp", "index", "frame_index", "episode_index", "task_index", "subtask_index")
NUMBERS = ("float", "int", "uint", "bool")
LONGEST = 1024

Features = Mapping[str, Mapping[str, Any]]


def choose(features: Features, kind: str, given: Sequence[str] | None) -> list[str]:
    """The columns that are joined, in this order, as the "state" or the "action"."""
    choices = [[given] if isinstance(given, str) else list(given)] if given else USUAL[kind]
    columns = next((columns for columns in choices if all(name in features for name in columns)), None)
    if columns is None:
        absent = next(name for name in choices[0] if name not in features)
        raise InputError(
            f"The dataset has no column {absent}. Name those that hold its {kind}, in order, with "
            f"--{kind}-columns. Its columns of numbers are: {', '.join(numeric(features)) or 'none'}."
        )
    for name in columns:
        shape = features[name]["shape"]
        if len(shape) != 1 or type(shape[0]) is not int or not 1 <= shape[0] <= LONGEST:
            raise ValueError(f"{name} must be a list of 1 to {LONGEST} numbers, not of shape {shape}.")
    return columns


def numeric(features: Features) -> list[str]:
    """Every column that could be part of a state or an action. LeRobot's rewards begin with "next."."""
    return [
        name
        for name, feature in features.items()
        if feature["dtype"].startswith(NUMBERS) and name not in BOOKKEEPING and not name.startswith("next.")
    ]


def names(features: Features, columns: Sequence[str]) -> list[str]:
    """What each number is called. With no usable names, its position."""
    found: list[str] = []
    for column in columns:
        [size] = features[column]["shape"]
        own = _flattened(features[column].get("names"))
        if len(own) != size:
            own = [str(len(found) + i) for i in range(size)]
        found += [f"{column}.{name}" if name in found else name for name in own]
    return found


def _flattened(names: Any) -> list[str]:
    """Names come as a list, as lists within a list, as {"motors": [...]} and as {name: position}."""
    if isinstance(names, dict):
        positions = all(isinstance(value, int) for value in names.values())
        names = sorted(names, key=names.__getitem__) if positions else list(names.values())
    if isinstance(names, list):
        return [name for group in names for name in _flattened(group)]
    return [] if names is None else [str(names)]
