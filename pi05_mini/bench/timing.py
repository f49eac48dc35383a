"""Clocks, checks and the machine's own limits."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import cpuinfo
import torch
from torch import Tensor

from pi05_mini.bench import Row
from pi05_mini.errors import Error
from pi05_mini.runtime.fast.products import has_onednn, product

LARGEST, RELATIVE = 2e-4, 1.5e-2  # the differences allowed in float32, and in 16 bits


def once(work: Callable[[], Any]) -> float:
    """Seconds until the result is on the host: a GPU's calls return before its work is done."""
    start = time.perf_counter()
    result = work()
    if isinstance(result, Tensor):
        result.cpu()
    return time.perf_counter() - start


def median(work: Callable[[int], Any], verify: Callable[[Any], None] = lambda result: None) -> float:
    """Of `work(0)`, `work(1)` and so on: three calls at least, and two seconds' worth after the first.

    The first result is verified before any other is timed. That call also warms up, and a median ignores it.
    """
    times = [once(lambda: verify(work(0)))]
    while len(times) < 3 or sum(times[1:]) < 2:
        times.append(once(partial(work, len(times))))
    return statistics.median(times)


def check(what: str, found: Tensor, expected: Tensor, dtype: torch.dtype) -> None:
    """A wrong answer is never timed."""
    difference = found.float() - expected
    if dtype == torch.float32:
        size, limit = difference.abs().max().item(), LARGEST
    else:
        size, limit = (difference.norm() / expected.norm()).item(), RELATIVE
    if not size <= limit:
        raise Error(f"{what}: differs from the plain float32 model by {size:.1e}; the limit is {limit:.1e}.")


def machine(device: torch.device) -> dict[str, Any]:
    found = {
        "CPU": cpuinfo.get_cpu_info().get("brand_raw", platform.machine()),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "PyTorch": version("torch"),
    }
    return ({"GPU": torch.cuda.get_device_name(device)} if device.type == "cuda" else {}) | found


def limits(device: torch.device, dtype: torch.dtype) -> Iterator[Row]:
    """The best of several tries, since they stand for what the hardware can do."""
    side = 2048 if device.type == "cpu" else 8192
    a, b = torch.randn(2, side, side, device=device, dtype=dtype)
    wide = torch.ones(2**28, device=device, dtype=dtype).view(-1, 2**14)

    def best(work: Callable[[], Tensor]) -> float:
        return min(once(lambda: [work() for _ in range(4)][-1].flatten()[0]) for _ in range(5)) / 4

    table, flops = "The machine's limits", 2 * side**3
    yield table, "Matrix product, by PyTorch's default", flops / best(lambda: a @ b.T) / 1e9, "GFLOP/s"
    if device.type == "cpu" and dtype == torch.float32 and has_onednn():
        yield table, "Matrix product, by oneDNN", flops / best(lambda: product(a, b)) / 1e9, "GFLOP/s"
    yield table, "Reading memory", wide.nbytes / best(lambda: wide.sum(1)) / 1e9, "GB/s"
