"""Join the other processes that `torchrun` or `accelerate launch` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist

PATIENCE = timedelta(hours=1)  # the others wait while the first process downloads or saves


@contextmanager
def process_group(device: str | None = None) -> Iterator[bool]:
    """Yields whether this process is the first. Inside, "cuda" means the GPU that is this process's own."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield True
        return
    if gpus := torch.cuda.is_available() and device != "cpu":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    both = gpus and dist.is_nccl_available()  # each tensor then travels by the way that suits its device
    dist.init_process_group("cpu:gloo,cuda:nccl" if both else "gloo", timeout=PATIENCE)
    try:
        yield dist.get_rank() == 0
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def total(number: float, dtype: torch.dtype = torch.float64) -> float:
    """The sum of every process's number. Each waits here for all the others."""
    if count() == 1:
        return number
    box = torch.tensor(number, dtype=dtype)
    dist.all_reduce(box)
    return box.item()


def mean(number: float) -> float:
    return total(number) / count()


def from_first(number: float) -> float:
    return total(number if rank() == 0 else 0)


def wait_for_all() -> None:
    total(0)
