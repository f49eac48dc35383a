"""The shipped policy's closed-loop rates."""

from typing import Any

import pi05_mini
from pi05_mini.experiments.variants import Runs
from pi05_mini.kitchen.evaluate import evaluate

VARIANTS = ()


def measure(runs: Runs) -> dict[str, Any]:
    return {"rates": evaluate(pi05_mini.load("kitchen"), 500)}
