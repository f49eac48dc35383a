"""All that a trainer needs to carry on after a stop: the trained weights, the optimisers' state, the history.

It is one file. A sharded model's tensors are in a distributed checkpoint beside it, which the file names.
Any number of processes can read either.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from pi05_mini.errors import CheckpointError
from pi05_mini.files import replacing
from pi05_mini.training import processes
from pi05_mini.training.engines import Sharded
from pi05_mini.training.trainer import Trainer


def save(trainer: Trainer, path: Path) -> None:
    """Every process must call this. If it fails, what was saved before is still there."""
    tensors = _tensors(trainer)
    notes = {"history": json.dumps(trainer.history), "checksum": _checksum(tensors)}
    try:
        if isinstance(trainer.engine, Sharded):
            notes["shards"] = f"shards-{len(trainer.history)}"
            _save_shards(tensors, path.with_name(notes["shards"]))
            tensors = {}
        if processes.rank() == 0:
            with replacing(path) as draft:
                save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, draft, notes)
            for shards in path.parent.glob("shards-*"):
                if shards.name != notes.get("shards"):
                    shutil.rmtree(shards)
    except (OSError, SafetensorError) as error:
        raise CheckpointError(
            f"Progress cannot be saved in {path.parent}: {error}. Make room, and repeat the command."
        ) from error


@torch.no_grad()
def resume(trainer: Trainer, path: Path) -> None:
    trainer.zero_gradients()
    trainer.update(rate=0)  # moves nothing, and makes the optimisers create their state
    tensors = _tensors(trainer)
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            history = json.loads(notes["history"])
            if "shards" in notes:
                _load_shards(tensors, path.with_name(notes["shards"]))
            else:
                for name, tensor in tensors.items():
                    _fill(tensor, file.get_tensor(name))
        found = _checksum(tensors)
        if notes.get("checksum", found) != found:
            raise ValueError("its numbers are not those that were saved")
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise CheckpointError(
            f"{path} is damaged: {error}. Restore it from a copy, or remove {path.parent} to start again."
        ) from error
    trainer.history = history


def _tensors(trainer: Trainer) -> dict[str, Tensor]:
    """The trainer's own tensors, and not copies."""
    tensors = {f"model/{name}": weight.detach() for name, weight in trainer.trained.items()}
    for i, optimizer in enumerate(trainer.optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{i}/{index}/{name}": value for name, value in state.items()}
    return tensors


def _checksum(tensors: Mapping[str, Any]) -> str:
    """The sum of the numbers' bit patterns, which does not depend on how they are shared among processes."""
    total = 0
    for tensor in tensors.values():
        if hasattr(tensor, "to_local"):
            tensor = tensor.to_local()
        elif processes.rank() > 0:
            continue
        total += int(tensor.flatten().view(torch.int32).sum(dtype=torch.int32))  # wraps round at 2³²
    return f"{int(processes.total(total % 2**32)) % 2**32:08x}"


def _fill(tensor: Any, saved: Tensor) -> None:
    if saved.shape != tensor.shape:
        raise ValueError(f"a tensor is {tuple(saved.shape)}, not {tuple(tensor.shape)}")
    if hasattr(tensor, "to_local"):
        from torch.distributed.tensor import distribute_tensor

        saved = distribute_tensor(saved, tensor.device_mesh, tensor.placements)
    tensor.copy_(saved)


def _save_shards(tensors: dict[str, Tensor], folder: Path) -> None:
    if processes.rank() == 0:
        shutil.rmtree(folder, ignore_errors=True)  # left half written by a run that was killed
    processes.wait_for_all()
    with _distributed_checkpoints() as dcp:
        dcp.save(tensors, storage_writer=dcp.HuggingFaceStorageWriter(str(folder), save_distributed=True))


def _load_shards(tensors: dict[str, Tensor], folder: Path) -> None:
    with _distributed_checkpoints() as dcp:
        reader = dcp.HuggingFaceStorageReader(str(folder))
        dcp.load(tensors, storage_reader=reader, no_dist=processes.count() == 1)


@contextmanager
def _distributed_checkpoints() -> Iterator[Any]:
    """They are kept as safetensors, since PyTorch's default format is a pickle."""
    import torch.distributed.checkpoint as dcp  # slow to import

    try:
        yield dcp
    except dcp.CheckpointException as error:
        cause, _ = next(iter(error.failures.values()))
        raise OSError(str(cause)) from error
