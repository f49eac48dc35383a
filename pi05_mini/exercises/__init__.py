"""Checks for the code that a reader writes. An exercise is known by the name of its function.

A chapter follows each stub with `check(name)`, and marks its own answer with `@solution`.
"""

from pi05_mini.exercises.verdicts import authors, check, solution
from pi05_mini.exercises.weights import weights_of

__all__ = ["authors", "check", "solution", "weights_of"]
