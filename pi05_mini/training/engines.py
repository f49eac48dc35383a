"""Four ways to work through the parts of a step. With each, the gradients end up added together.

Across processes PyTorch takes their mean, which is why the trainer divides by a process's mean examples.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh

from pi05_mini.training import processes
from pi05_mini.training.loader import Loader, Part
from pi05_mini.training.objective import Objective, Record

Learn = Callable[[Part], Record]  # a forward and a backward pass, which returns the losses
DATA_THREADS = 4


class Engine:
    """Takes the parts in turn. During a run, threads meanwhile make those of the next step."""

    def __init__(self, objective: Objective, loader: Loader) -> None:
        self.objective: nn.Module = objective
        self.bfloat16 = objective.in_bfloat16
        self.loader = loader
        self.pool: ThreadPoolExecutor | None = None
        self.end = 0

    @torch.enable_grad()
    def each(self, learn: Learn, parts: Sequence[Part]) -> list[Record]:
        if self.pool:
            self.loader.work_ahead(self.pool, self.end)
        return self.in_turn(learn, parts)

    def in_turn(self, learn: Learn, parts: Sequence[Part]) -> list[Record]:
        return [learn(part) for part in parts]

    def threads(self) -> int:
        return DATA_THREADS

    @contextmanager
    def running(self, end: int) -> Iterator[None]:
        """Holds the threads for a run of steps, up to `end`."""
        # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise every step's
        # tensors land on fresh pages, which costs a tenth of the time.
        bytes(31 * 2**20)
        cores = torch.get_num_threads()
        self.end = end
        self.pool = ThreadPoolExecutor(self.threads(), "training", torch.set_num_threads, (1,))
        try:
            yield
        finally:
            self.pool.shutdown(cancel_futures=True)
            self.pool = None
            self.loader.ready.clear()
            torch.set_num_threads(cores)


class SideBySide(Engine):
    """For a small model on a CPU. Each of two parts gets a core, and their sum is the same in either order.

    The thread that finishes first makes the next step's parts. That is mostly Python, which only one thread
    can run at a time, and the other is by then in its backward pass, which needs none.
    """

    def each(self, learn: Learn, parts: Sequence[Part]) -> list[Record]:
        if self.pool is None:
            return super().each(learn, parts)
        records = self.pool.map(learn, parts)
        self.loader.work_ahead(self.pool, self.end)
        return list(records)

    def threads(self) -> int:
        return min(2, torch.get_num_threads())

    @contextmanager
    def running(self, end: int) -> Iterator[None]:
        with super().running(end):
            torch.set_num_threads(1)
            yield


class Replicated(Engine):
    """DistributedDataParallel: every process holds the whole model."""

    def __init__(self, objective: Objective, loader: Loader) -> None:
        super().__init__(objective, loader)
        # All start from the same files and seed, so there is nothing to copy at the start.
        self.objective = self.parallel = nn.parallel.DistributedDataParallel(
            objective, init_sync=False, broadcast_buffers=False, gradient_as_bucket_view=True
        )

    def in_turn(self, learn: Learn, parts: Sequence[Part]) -> list[Record]:
        with self.parallel.no_sync():
            records = [learn(part) for part in parts[:-1]]
        return [*records, learn(parts[-1])]  # the last backward pass exchanges the gradients


class Sharded(Engine):
    """FSDP2: a process holds its share of each weight, and gathers a block's only while that block runs."""

    def __init__(self, objective: Objective, loader: Loader, parts: int) -> None:
        super().__init__(objective, loader)
        self.rounds = -(-parts // processes.count())
        shard(objective, init_device_mesh(objective.device.type, (processes.count(),)))

    def in_turn(self, learn: Learn, parts: Sequence[Part]) -> list[Record]:
        records = super().in_turn(learn, parts)
        if len(parts) < self.rounds:  # the others have a part left, and need this process's share for it
            loss, _ = self.objective(*parts[0])
            (0 * loss).backward()
        return records


def shard(objective: Objective, mesh: DeviceMesh) -> None:
    from torch.distributed.fsdp import fully_shard  # slow to import

    # A block's values are a view, which would matter only if something changed them in place.
    warnings.filterwarnings("ignore", "FSDP2-wrapped module .* returned a view tensor")
    model = objective.model
    for block in (*model.vision.blocks, *model.backbone.blocks, *model.expert.blocks):
        fully_shard(block, mesh=mesh)
    fully_shard(objective, mesh=mesh)  # the word table, and the rest
