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


def from_first(number: int) -> int:
    """The first process's number, once it has one."""
    box = torch.tensor([int(number)])
    if dist.is_initialized():
        dist.broadcast(box, src=0)
    return int(box)
