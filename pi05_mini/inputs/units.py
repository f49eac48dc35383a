"""Tell a state in other units, such as degrees for radians, from a joint that has strayed."""

import numpy as np
from numpy.typing import NDArray

from pi05_mini.errors import InputError
from pi05_mini.inputs.normalize import Normalizer

FAR = 5  # half ranges from the middle. The prompt cannot tell such a value from any other beyond the range
SHRUNK = 25  # times smaller than a joint's usual values; radians are 57 times smaller than degrees
Q99 = 2.33  # standard deviations from the mean to the 99th percentile


def refuse_other_units(state: NDArray[np.float32], scale: Normalizer) -> None:
    """It takes two joints at least, so that one bad reading never stops a robot."""
    centre = np.array(scale.centre)
    half_range = np.array(scale.spread) * (Q99 if scale.mode == "mean_std" else 1)
    moving = half_range > 1e-5
    if scale.mode == "identity" or moving.sum() < 2:
        return
    # A joint that hardly moved in training leaves its range at a touch.
    tolerance = np.maximum(half_range, np.median(half_range[moving]) / 10)
    distance = np.abs(state - centre) / tolerance

    wrong = moving & (distance > FAR)
    if wrong.sum() < max(2, moving.sum() / 3):
        shrunk = moving & (state != 0) & (np.abs(state) < (np.abs(centre) + half_range) / SHRUNK)
        wrong = shrunk & (distance > 1)
        if shrunk.sum() < 0.75 * moving.sum() or wrong.sum() < 2:
            return
    examples = ", and ".join(
        f"number {i} is {state[i]:g} where training had {centre[i] - half_range[i]:.3g} to "
        f"{centre[i] + half_range[i]:.3g}"
        for i in np.flatnonzero(wrong)[:2]
    )
    raise InputError(
        f"The state seems to be in other units than the policy was trained on: {examples}. "
        "Convert it, or load the statistics of this robot."
    )
