"""Peak memory and step time of each fine-tuning mode at its default settings, on made-up demonstrations."""

import argparse
import gc
import resource
import tempfile
import time
import weakref
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pi05_mini.checkpoints import KITCHEN, Survey, locate
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.weights import precision_of
from pi05_mini.datasets import Dataset
from pi05_mini.datasets.write import Demonstration, write
from pi05_mini.model import Config
from pi05_mini.training import modes
from pi05_mini.training.finetune import LARGE, Finetune, Options
from pi05_mini.training.trainer import Settings, Trainer

GIB, FRAMES, CAMERAS, TOKENS, ANSWER = 2**30, 16, 3, 200, 20


def made_up(source: str, folder: Path) -> None:
    """For every camera of the checkpoint. The task nearly fills the prompt."""
    cameras, rng = Survey(locate(source), other_robot=True).description.cameras, np.random.default_rng(0)
    film = rng.integers(256, size=(FRAMES, 30, 40, 3), dtype=np.uint8).repeat(16, 1).repeat(16, 2)
    numbers = rng.random((FRAMES, 3), np.float32)
    episode = Demonstration(
        "tidy up " * 85, dict.fromkeys(cameras, film), numbers, numbers, ["grab the mug"] * FRAMES
    )
    write(folder, [episode], 30, "xyz")


def measure(args: argparse.Namespace, data: Path, mode: modes.Mode) -> str:
    options = Options(mode, batch=args.batch, micro_batch=args.micro_batch)
    job = Finetune(args.source, Dataset(data), options, tokenizer=KITCHEN)
    try:
        trainer = job.begin(args.device)[1]
        for _ in range(2):  # the first step creates the optimiser's state
            start = time.perf_counter()
            trainer.step()
            trainer.gradient[0].item()  # waits for the device
    except torch.OutOfMemoryError:
        return "out of memory"
    report = f"{time.perf_counter() - start:.2f} s a step of {job.options.batch}"
    if trainer.gradient.is_cuda:
        return f"{report}, {torch.cuda.max_memory_reserved(trainer.gradient.device) / GIB:.1f} GiB on the GPU"
    return f"{report}, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB resident"


class Ledger(TorchDispatchMode):
    """The most bytes that tensors hold at any one time."""

    def __init__(self) -> None:
        super().__init__()
        self.held: dict[int, int] = {}
        self.peak = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        for storage in (
            leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)
        ):
            if id(storage) not in self.held:
                self.held[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.held.pop, id(storage))
                self.peak = max(self.peak, sum(self.held.values()))
        return result


def compute(mode: modes.Mode, size: int) -> str:
    """The released size in a GPU's precisions, on tensors that have shapes and no numbers."""
    config = Config()
    model = skeleton(config)
    for name, p in model.named_parameters():
        p.data = p.data.to(precision_of(name, torch.bfloat16, torch.bfloat16))
    modes.prepare(model, mode, Options.rank, 0, recompute=True)
    with FakeTensorMode(), Ledger() as ledger:
        fakes = {name: torch.empty(p.shape, dtype=p.dtype) for name, p in model.named_parameters()}
        model.load_state_dict(fakes, assign=True)
        trainer = Trainer(model, None, Settings(1, 1e-4))  # type: ignore[arg-type]
        trainer.optimizers[0].step()
        gc.collect()
        resting = ledger.peak = sum(ledger.held.values())
        images = torch.zeros(size, CAMERAS, 3, config.image_size, config.image_size)
        tokens, chunk = (
            torch.zeros(size, TOKENS + ANSWER).long(),
            torch.zeros(size, config.horizon, config.action_dim),
        )
        with torch.autocast("cpu", torch.bfloat16):  # as `losses`, whose own shapes depend on numbers
            prefix = model.read(images, images[:, :, 0, 0, 0] == 0, tokens, tokens == 0)
            loss = model.flow_loss(prefix, chunk, chunk, chunk[:, 0, 0]).mean()
            if mode != "expert":
                loss = loss + model.backbone.logits(prefix.hidden[:, -ANSWER:]).log_softmax(-1).mean()
        loss.backward()
    memory = f"{resting / GIB:.1f} GiB between steps, {ledger.peak / GIB:.1f} GiB at the peak"
    return f"{len(trainer.gradient):,} weights trained; computed: {memory}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "source", nargs="?", help="a checkpoint; without one, the memory is computed and not measured"
    )
    parser.add_argument("--device")
    parser.add_argument("--modes", nargs="+", choices=get_args(modes.Mode), default=get_args(modes.Mode))
    parser.add_argument("--batch", type=int)
    parser.add_argument("--micro-batch", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.source:
            made_up(args.source, Path(scratch, "data"))
        for mode in args.modes:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that each peak is the mode's own
                work = (
                    (measure, args, Path(scratch, "data"), mode)
                    if args.source
                    else (compute, mode, args.micro_batch or LARGE["micro_batch"])
                )
                print(f"{mode:7}{fresh.submit(*work).result()}", flush=True)


if __name__ == "__main__":
    main()
