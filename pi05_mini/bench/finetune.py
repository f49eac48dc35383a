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
import torch.distributed as dist
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pi05_mini.checkpoints import KITCHEN, inspect, locate
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.weights import precision_of
from pi05_mini.datasets import Dataset
from pi05_mini.datasets.write import Demonstration, write
from pi05_mini.errors import InputError
from pi05_mini.model import Config
from pi05_mini.training import modes
from pi05_mini.training.engines import shard
from pi05_mini.training.finetune import Finetune
from pi05_mini.training.objective import Objective
from pi05_mini.training.options import LARGE, Options

GIB, FRAMES, CAMERAS, TOKENS, ANSWER = 2**30, 16, 3, 200, 20


def made_up(source: str, folder: Path) -> None:
    """For every camera of the checkpoint. The task nearly fills the prompt."""
    cameras = inspect(locate(source), other_robot=True).description.cameras
    rng = np.random.default_rng(0)
    film = rng.integers(256, size=(FRAMES, 30, 40, 3), dtype=np.uint8).repeat(16, 1).repeat(16, 2)
    numbers = rng.random((FRAMES, 3), np.float32)
    episode = Demonstration(
        "tidy up " * 85, dict.fromkeys(cameras, film), numbers, numbers, ["grab the mug"] * FRAMES
    )
    write(folder, [episode], 30, "xyz")


def measure(args: argparse.Namespace, data: Path, mode: modes.Mode) -> str:
    options = Options(mode, batch=args.batch, micro_batch=args.micro_batch)
    job = Finetune(args.source, Dataset(data), options, tokenizer=KITCHEN, device=args.device)
    try:
        policy, trainer = job.begin()
        for _ in range(2):  # the first step creates the optimiser's state
            start = time.perf_counter()
            trainer.step()
            policy.model.expert.action_out.bias.cpu()  # waits for the device
    except (torch.OutOfMemoryError, InputError) as error:
        return str(error).partition("\n")[0]
    report = f"{time.perf_counter() - start:.2f} s a step of {job.options.batch}"
    if policy.device.type == "cuda":
        return f"{report}, {torch.cuda.max_memory_reserved(policy.device) / GIB:.1f} GiB on the GPU"
    return f"{report}, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB resident"


class Ledger(TorchDispatchMode):
    """The most bytes that tensors hold at any one time."""

    def __init__(self) -> None:
        super().__init__()
        self.storages: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        self.peak = 0

    def held(self) -> int:
        return sum(storage.nbytes() for storage in self.storages)  # asked anew, since FSDP resizes them

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if DTensor in types:
            return NotImplemented  # it comes back as operations on this process's share
        result = func(*args, **(kwargs or {}))
        storages = [leaf.untyped_storage() for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]
        new = [storage for storage in storages if storage not in self.storages]
        self.storages.update(new)
        if any(storage.nbytes() > 2**20 for storage in new):
            self.peak = max(self.peak, self.held())
        return result


class Shapes(Objective):
    """The objective on the longest inputs. The real one's shapes depend on numbers, and here are none."""

    def forward(self, examples: int) -> torch.Tensor:  # type: ignore[override]
        model, config = self.model, self.model.config
        images = torch.zeros(examples, CAMERAS, 3, config.image_size, config.image_size)
        tokens = torch.zeros(examples, TOKENS + ANSWER).long()
        chunk = torch.zeros(examples, config.horizon, config.action_dim)
        with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
            prefix = model.read(images, images[:, :, 0, 0, 0] == 0, tokens, tokens == 0)
            loss = model.flow_loss(prefix, chunk, chunk, chunk[:, 0, 0]).mean()
            if prefix.hidden.requires_grad:
                loss = loss + model.backbone.logits(prefix.hidden[:, -ANSWER:]).log_softmax(-1).mean()
        return loss


def compute(mode: modes.Mode, examples: int, processes: int) -> str:
    """The released size in a GPU's precisions, on tensors that have shapes and no numbers."""
    model = skeleton(Config())
    for name, p in model.named_parameters():
        p.data = p.data.to(precision_of(name, torch.bfloat16, torch.bfloat16))
    modes.prepare(model, mode, Options.rank, 0, recompute=True)
    sharded = mode == "full" and processes > 1
    if sharded:  # the other processes are imaginary
        dist.init_process_group("fake", rank=0, world_size=processes, store=FakeStore())
        mesh = init_device_mesh("cpu", (processes,))
    with FakeTensorMode(allow_non_fake_inputs=True), Ledger() as ledger:
        model.load_state_dict(
            {name: torch.empty(p.shape, dtype=p.dtype) for name, p in model.named_parameters()}, assign=True
        )
        objective = Shapes(model, 1, False, 0, True)
        if sharded:
            shard(objective, mesh)
        trained = [p for p in model.parameters() if p.requires_grad]
        for p in trained:
            p.grad = torch.zeros_like(p)
        averages = [torch.zeros_like(p) for p in 2 * trained]  # AdamW's
        gc.collect()
        resting = ledger.peak = ledger.held()
        objective(examples).backward()
        del averages
    memory = f"{resting / GIB:.1f} GiB between steps, {ledger.peak / GIB:.1f} GiB at the peak"
    return f"{sum(p.numel() for p in trained):,} weights trained; computed: {memory}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "source", nargs="?", help="a checkpoint; without one, the memory is computed and not measured"
    )
    parser.add_argument("--device")
    parser.add_argument("--modes", nargs="+", choices=get_args(modes.Mode), default=get_args(modes.Mode))
    parser.add_argument("--processes", type=int, default=1, help="compute the memory of one among so many")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--micro-batch", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.source:
            made_up(args.source, Path(scratch, "data"))
        for mode in args.modes:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that each peak is the mode's own
                if args.source:
                    report = fresh.submit(measure, args, Path(scratch, "data"), mode)
                else:
                    report = fresh.submit(
                        compute, mode, args.micro_batch or LARGE["micro_batch"], args.processes
                    )
                print(f"{mode:7}{report.result()}", flush=True)


if __name__ == "__main__":
    main()
