"""Set a reader's results beside the right ones, and beside those of the usual mistakes."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

Function = Callable[..., Any]
TOLERANCE = 2e-3  # the results are of size one, and right answers may round differently


class Wrong(Exception):
    """The message tells the reader what is wrong with their answer."""


def compare(
    answer: Function,
    right: Function,
    cases: Mapping[str, tuple[Any, ...]],
    mistakes: Mapping[str, Function],
    tolerance: float = TOLERANCE,
) -> None:
    """Raise `Wrong` at the first case in which `answer` and `right` differ.

    `cases` maps a description to arguments. `mistakes` maps what to tell the reader to a function that makes
    that mistake. Every call gets its own copy of the arguments, and may spoil it.
    """
    for case, arguments in cases.items():
        found = answer(*deepcopy(arguments))
        fault = difference(found, right(*deepcopy(arguments)), tolerance=tolerance)
        if fault is None:
            continue
        for advice, mistake in mistakes.items():
            if difference(found, mistake(*deepcopy(arguments)), tolerance=tolerance) is None:
                raise Wrong(advice)
        raise Wrong(f"Given {case}, {fault}.")


def try_backward(answer: Function, arguments: tuple[Any, ...]) -> None:
    """Raise `Wrong` for an answer that gives the right numbers, but would fail later, in training."""
    arguments = deepcopy(arguments)
    for each in arguments:
        if isinstance(each, Tensor) and each.is_floating_point():
            each.requires_grad_()
    with torch.enable_grad():
        try:
            found = answer(*arguments)
            output = found if isinstance(found, Tensor) else found[0]
            output.sum().backward()
        except RuntimeError as error:
            raise Wrong(
                "The numbers are right, but backward fails, so this could not be trained. "
                f"Write x = x + y for x += y, and stay with tensors throughout.\nPyTorch says: {error}"
            ) from error


def difference(
    found: Any, expected: Any, what: str = "the result", tolerance: float = TOLERANCE
) -> str | None:
    """The first way in which the two differ, in words, or None."""
    if found is None:
        return f"{what} is None. Look for a missing `return`"
    if isinstance(expected, Tensor):
        return _between_tensors(found, expected, what, tolerance)
    if isinstance(expected, int | float):
        number = found.item() if isinstance(found, Tensor) and found.numel() == 1 else found
        close = isinstance(number, int | float) and abs(number - expected) <= tolerance
        return None if close else f"{what} is {number!r}, and should be {expected:.4g}"
    if not isinstance(found, list | tuple):
        return f"{what} is of type {type(found).__name__}, and should be a {type(expected).__name__}"
    if isinstance(expected, list) and all(isinstance(item, int) for item in expected):
        return None if list(found) == expected else f"{what} is {found}, and should be {expected}"
    if len(found) != len(expected):
        return f"{what} has {len(found)} parts, and should have {len(expected)}"
    for i, pair in enumerate(zip(found, expected, strict=True)):
        if fault := difference(pair[0], pair[1], f"{what}[{i}]", tolerance):
            return fault
    return None


def _between_tensors(found: Any, expected: Tensor, what: str, tolerance: float) -> str | None:
    if not isinstance(found, Tensor):
        return f"{what} is of type {type(found).__name__}, and should be a tensor"
    if found.shape != expected.shape:
        return f"{what} has the shape {tuple(found.shape)}, and should have {tuple(expected.shape)}"
    if expected.dtype == torch.bool and found.dtype != torch.bool:
        return f"{what} holds {found.dtype}, and should hold true and false"
    apart = ~torch.isclose(found.double(), expected.double(), tolerance, tolerance)
    if not apart.any():
        return None
    if not found[apart].isfinite().all():
        return f"{what} holds NaN or infinity. Look for a division by zero, or a number that overflows"
    first = apart.nonzero()[0].tolist()
    yours, ours = found[*first].item(), expected[*first].item()
    return (
        f"{what} has the right shape, but {int(apart.sum())} of its {apart.numel()} numbers are off. "
        f"At {first} it has {yours:.4g}, and should have {ours:.4g}"
    )
