"""Examples a second in each stage of the quick recipe, and what Muon's step costs beside PyTorch's."""

import argparse
import time
from collections import deque

import torch

from pi05_mini.kitchen.recipes import QUICK
from pi05_mini.training import run
from pi05_mini.training.muon import Muon

STEPS = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    _, trainer = QUICK.begin(parser.parse_args().device)
    examples = QUICK.samples / QUICK.settings.steps
    for stage, first in [("one", 0), ("two", QUICK.settings.steps // 2)]:
        trainer.history = [{}] * first
        deque(run.steps(trainer, until=first + 3), maxlen=0)
        start = time.perf_counter()
        deque(run.steps(trainer, until=first + 3 + STEPS), maxlen=0)
        print(f"stage {stage}: {STEPS * examples / (time.perf_counter() - start):.0f} examples a second")

    [ours] = [optimizer for optimizer in trainer.optimizers if isinstance(optimizer, Muon)]
    matrices = [matrix for group in ours.param_groups for matrix in group["params"]]
    for name, optimizer in [("our Muon", ours), ("torch.optim.Muon", torch.optim.Muon(matrices))]:
        optimizer.step()
        start = time.perf_counter()
        for _ in range(STEPS):
            optimizer.step()
        print(f"{name}: {1000 * (time.perf_counter() - start) / STEPS:.1f} ms a step")


if __name__ == "__main__":
    main()
