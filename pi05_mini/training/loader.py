"""Hand each step its examples. During a run, the next step's are made while the present one is learned."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import NamedTuple

import torch

from pi05_mini.seeds import generator
from pi05_mini.training import processes
from pi05_mini.training.losses import Batch

Data = Callable[[int, int, torch.Generator], Batch]  # (step, part, random numbers) -> examples


class Part(NamedTuple):
    batch: Batch
    rng: torch.Generator  # the stream that made the batch, which goes on to make its noise

    @property
    def examples(self) -> int:
        return len(self.batch.tokens)


class Loader:
    def __init__(self, data: Data, parts: int, seed: int) -> None:
        self.data = data
        self.seed = seed
        self.mine = range(processes.rank(), parts, processes.count())
        self.next = 0
        self.ready: dict[int, list[Future[Part]]] = {}

    def make(self, step: int, part: int) -> Part:
        rng = generator(self.seed, step, part)
        return Part(self.data(step, part, rng), rng)

    def take(self, step: int) -> list[Part]:
        """This process's parts of a step."""
        self.next = step + 1
        if step in self.ready:
            return [future.result() for future in self.ready.pop(step)]
        return [self.make(step, part) for part in self.mine]

    def work_ahead(self, pool: Executor, end: int) -> None:
        """Set the pool to making the step after the one last taken, unless the run ends there."""
        if self.next < end:
            self.ready = {self.next: [pool.submit(self.make, self.next, part) for part in self.mine]}
