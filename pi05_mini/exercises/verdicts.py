"""Try a reader's function, and tell them how it stands."""

import traceback
from collections.abc import Callable
from typing import Literal, NamedTuple
from weakref import WeakSet

import torch

from pi05_mini.errors import InputError
from pi05_mini.exercises import chapters, loops, network
from pi05_mini.exercises.comparison import Function, Wrong
from pi05_mini.seeds import global_seed

CHECKS: dict[str, Callable[[Function], None]] = {
    name.removeprefix("check_"): function
    for module in (chapters, network, loops)
    for name, function in vars(module).items()
    if name.startswith("check_")
}

_solutions: WeakSet[Function] = WeakSet()


class Verdict(NamedTuple):
    state: Literal["unanswered", "wrong", "right"]
    message: str


def judge(answer: Function) -> Verdict:
    name = getattr(answer, "__name__", repr(answer))
    if name not in CHECKS:
        raise InputError(f"No exercise is called {name}. Pass the function itself, and keep the stub's name.")
    try:
        with global_seed(0), torch.no_grad():
            CHECKS[name](answer)
    except Wrong as wrong:
        return Verdict("wrong", f"✗ {name} is not right yet. {wrong}")
    except Exception as error:  # whatever the reader's code raises is a finding, and must not stop "Run all"
        return _verdict_on(error, answer)
    return Verdict("right", f"✓ {name} is right.")


def _verdict_on(error: Exception, answer: Function) -> Verdict:
    name = answer.__name__
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = zip(frames, traceback.extract_tb(error.__traceback__), strict=True)
    theirs = [place for frame, place in places if frame.f_globals is answer.__globals__]
    if not theirs:
        return Verdict("wrong", f"✗ {name} could not be tried. Does it match the stub? {error}")
    place = theirs[-1]
    if isinstance(error, NotImplementedError) and place.name == name:
        return Verdict("unanswered", f"○ {name} is not written yet.")
    if isinstance(error, NotImplementedError) and place.name in CHECKS:
        return Verdict("unanswered", f"○ {name} needs {place.name}. Write that, or run its solution's cell.")
    where = f"in {place.name}, at `{place.line}`" if place.line else f"in {place.name}"
    return Verdict("wrong", f"✗ {name} stopped {where}.\n{type(error).__name__}: {error}")


def check(answer: Function) -> None:
    """Print whether the function is unanswered, right or wrong, and if it is wrong, how."""
    print(judge(answer).message)


def solution(ours: Function) -> Function:
    """Mark the book's answer, which has to pass. It gives way to the reader's, if that passes too."""
    verdict = judge(ours)
    if verdict.state != "right":
        raise InputError(f"{verdict.message}\nThis is our version. If it calls one of yours, look there.")
    _solutions.add(ours)
    name = ours.__name__
    yours = ours.__globals__.get(name)
    if yours is None or getattr(yours, "__name__", "") != name or yours in _solutions:
        return ours
    state = judge(yours).state
    if state == "right":
        print(f"Keeping your {name}.")
        return yours
    if state == "wrong":
        print(f"Your {name} is not right yet, so ours stands in for it.")
    return ours


def authors(*functions: Function) -> None:
    """Print which of these are the reader's, and which the book's."""
    ours = [function.__name__ for function in functions if function in _solutions]
    print(f"{len(functions) - len(ours)} of these {len(functions)} functions are yours.")
    if 0 < len(ours) < len(functions):
        print(f"Ours stand in for {', '.join(ours)}.")
