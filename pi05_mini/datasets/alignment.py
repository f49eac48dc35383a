"""Which frame of a video belongs to which row. Where that cannot be known for certain, none does.

Clocks, rates and spans are often slightly wrong, and the nearest frame by the clock is then a neighbour's.
So frames are counted first, and the clock is believed only if it falls on a frame for every row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ON_A_FRAME = 0.25  # of the time between two frames
SURPLUS = 2  # frames, at most, that a recorder adds to each episode by mistake

Times = NDArray[np.float64]
Found = NDArray[np.int64] | str  # the frame of each row, or why there is none


class Clip(NamedTuple):
    """An episode, as a dataset describes it. Times are in seconds."""

    start: float  # in the video
    end: float
    rows: Times  # since the episode began


def align(frames: Times, clips: Sequence[Clip], fps: float) -> list[Found]:
    """For the episodes that share one video, whose frames are shown at these times."""
    found = [_within(frames, clip, fps) for clip in clips]
    order = sorted(range(len(clips)), key=lambda i: clips[i].start)
    surplus = len(frames) - sum(len(clip.rows) for clip in clips)
    if surplus == 0:
        # The episodes lie end to end. The spans must agree, on the video's clock or on the dataset's.
        first = 0
        for i in order:
            own = first + np.arange(len(clips[i].rows))
            first += len(own)
            readings = found[i], _within(np.arange(len(frames)) / fps, clips[i], fps)
            if any(np.array_equal(reading, own) for reading in readings):
                found[i] = own
            elif not isinstance(found[i], str):
                found[i] = "its span disagrees with the lengths of the episodes before it"
    elif _drifts(frames, clips, surplus, fps):
        for i in order[1:]:
            found[i] = "each episode there seems to have more frames than its span allows for"
    return _without_shared(found, len(frames))


def _within(frames: Times, clip: Clip, fps: float) -> Found:
    gap = float(np.median(np.diff(frames[:100]))) if len(frames) > 1 else 1 / fps
    slack = ON_A_FRAME * min(gap, 1 / fps)
    first, last = np.searchsorted(frames, [clip.start - slack, clip.end - slack])
    if last - first == len(clip.rows):
        return np.arange(first, last)
    wanted = clip.start + clip.rows
    nearest = np.searchsorted(frames, wanted - slack)
    inside = first <= nearest[0] and nearest[-1] < last and (np.diff(nearest) > 0).all()
    if inside and (frames[nearest] <= wanted + slack).all():
        return nearest
    return f"it has {len(clip.rows)} rows and {max(0, last - first)} frames, at other times than the rows"


def _drifts(frames: Times, clips: Sequence[Clip], surplus: int, fps: float) -> bool:
    """Whether the spans were counted from the rows, while each episode brought a frame or two more."""
    unclaimed = len(frames) - np.searchsorted(frames, max(clip.end for clip in clips) - ON_A_FRAME / fps)
    each, rest = divmod(surplus, len(clips))
    return bool(unclaimed == surplus) and rest == 0 and 1 <= each <= SURPLUS


def _without_shared(found: list[Found], frames: int) -> list[Found]:
    claims = np.zeros(frames, np.uint8)
    for own in found:
        if not isinstance(own, str):
            claims[own] = np.minimum(claims[own] + 1, 2)
    shared = "another episode claims the same frames"
    return [own if isinstance(own, str) or claims[own].max() == 1 else shared for own in found]
