"""Tensors that stay in their file, and a watch on that file.

Renaming or deleting a mapped file is harmless. Writing into it, as `cp` does, would change the tensors.
"""

import mmap
import os
import weakref
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import torch
from torch import Tensor

from pi05_mini.errors import CheckpointError

# Linux refuses one writable mapping that is larger than memory, so a file is mapped a window at a time.
WINDOW_BYTES = 2**30


class Window(mmap.mmap):
    """A part of a file. What is written to it stays in memory. It lives as long as a tensor in it does."""

    name: str
    descriptor: int
    stamp: tuple[int, int]
    addresses: range


_windows: weakref.WeakValueDictionary[int, Window] = weakref.WeakValueDictionary()


def map_bytes(file: BinaryIO, spans: Sequence[range]) -> dict[range, Tensor]:
    """Each span of the file as a tensor of bytes, which are read when they are first used."""
    groups: list[list[range]] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not groups or span.stop - groups[-1][0].start > WINDOW_BYTES:
            groups.append([])
        groups[-1].append(span)
    tensors = {}
    for group in groups:
        start = group[0].start - group[0].start % mmap.ALLOCATIONGRANULARITY
        window = _open_window(file, start, group[-1].stop - start)
        for span in group:
            offset = span.start - start
            tensors[span] = torch.frombuffer(window, dtype=torch.uint8, count=len(span), offset=offset)
    return tensors


def refuse_overwritten(tensors: Iterable[Tensor]) -> None:
    """Raise if one of these lies in a file that has been written to since it was mapped."""
    changed = [window for window in list(_windows.values()) if _stamp(window.descriptor) != window.stamp]
    if not changed:
        return
    for tensor in tensors:
        for window in changed:
            if tensor.is_cpu and tensor.data_ptr() in window.addresses:
                raise CheckpointError(
                    f"{window.name} was overwritten while this model was reading its weights from it. Load "
                    "the model again. To replace the file under a running model, use mv rather than cp."
                )


def _open_window(file: BinaryIO, start: int, length: int) -> Window:
    window = Window(file.fileno(), length, access=mmap.ACCESS_COPY, offset=start)
    window.name = str(file.name)
    window.descriptor = os.dup(file.fileno())
    weakref.finalize(window, os.close, window.descriptor)
    window.stamp = _stamp(window.descriptor)
    address = torch.frombuffer(window, dtype=torch.uint8).data_ptr()
    window.addresses = range(address, address + length)
    _windows[address] = window
    return window


def _stamp(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns
