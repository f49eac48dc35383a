"""Account for every tensor of a checkpoint from the headers of its files, before any weight is read."""

import json
import math
from collections.abc import Collection
from typing import Any, NamedTuple

import huggingface_hub
import torch
from torch.overrides import TorchFunctionMode

from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.source import Source
from pi05_mini.errors import CheckpointError
from pi05_mini.files import MAX_JSON_BYTES, asking_hub, reading
from pi05_mini.model import Config, Pi05

DTYPES = {"F32": torch.float32, "BF16": torch.bfloat16, "F16": torch.float16}
PI0_MARKS = ("state_proj.", "action_time_mlp_", names.EXPERT + "norm.weight")


class Stored(NamedTuple):
    """Where one tensor lies."""

    name: str
    file: str
    dtype: str
    shape: tuple[int, ...]
    offset: int = 0  # in bytes from the start of the file; known for files on this computer


class _Uninitialised(TorchFunctionMode):
    """Even with no numbers to draw, the first `normal_` on the meta device takes over a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if func is torch.nn.init.normal_ else func(*args, **(kwargs or {}))


def skeleton(config: Config) -> Pi05:
    """The model with shapes and no numbers, which takes no memory and no time to initialise."""
    with torch.device("meta"), _Uninitialised():
        return Pi05(config)


def weight_files(source: Source) -> list[str]:
    index = f"{source.weights}.index.json"
    if source.file(source.weights).exists() or not source.file(index).exists():
        return [source.weights]
    with reading(index):
        return sorted({str(file) for file in source.json(index)["weight_map"].values()})


def read_headers(source: Source) -> list[Stored]:
    tensors = []
    for file in weight_files(source):
        if source.file(file).exists():
            with reading(source.file(file)):
                tensors += _local_header(source, file)
        elif source.repo:
            with asking_hub(f"{source.repo}/{file}"):
                header = huggingface_hub.HfApi().parse_safetensors_file_metadata(
                    source.repo, file, revision=source.folder.name
                )
            tensors += [Stored(name, file, t.dtype, tuple(t.shape)) for name, t in header.tensors.items()]
        else:
            raise CheckpointError(f"The weights are missing: {source.folder} has no {file}.")
    return tensors


def _local_header(source: Source, file: str) -> list[Stored]:
    """safetensors' own reader maps the whole file, which a small computer refuses, and hides the offsets."""
    path = source.file(file)
    size = path.stat().st_size
    with path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if not 0 < length <= min(size - 8, MAX_JSON_BYTES):
            raise ValueError("it is truncated, or not a safetensors file (a Git LFS pointer, perhaps).")
        header = json.loads(stream.read(length))
    header.pop("__metadata__", None)
    tensors, position = [], 8 + length
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        start, end = (8 + length + offset for offset in entry["data_offsets"])
        dtype, shape = entry["dtype"], tuple(entry["shape"])
        if end > size:
            raise ValueError(f"it is truncated, and ends before {name} does. Download or copy it again.")
        if start != position or (
            dtype in DTYPES and end - start != math.prod(shape) * DTYPES[dtype].itemsize
        ):
            raise ValueError(f"its header is damaged at {name}.")
        tensors.append(Stored(name, file, dtype, shape, start))
        position = end
    if position != size:
        raise ValueError(f"it has {size - position:,} bytes after its last tensor.")
    return tensors


def match(tensors: Collection[Stored], config: Config, native: bool) -> dict[str, Stored]:
    """The stored tensor for each of the model's. Nothing may be missing, left over or of another shape."""
    if adapters := [t.name for t in tensors if "lora_" in t.name.lower() or ".base_layer." in t.name]:
        raise CheckpointError(f"These weights hold an unmerged adapter ({_some(adapters)}). Merge it first.")
    found: dict[str, Stored] = {}
    for tensor in tensors:
        if found.setdefault(names.respell(tensor.name), tensor) is not tensor:
            raise CheckpointError(f"The tensor {tensor.name} is stored twice.")
    if marks := [name for name in found if name.startswith(PI0_MARKS)]:
        raise CheckpointError(f"These are π0 (pi0) weights, not π0.5: they hold {_some(marks)}.")
    if not native:
        found.pop(names.DEAD_HEAD, None)

    matched, missing, misshapen = {}, [], []
    for ours, blank in skeleton(config).state_dict().items():
        shape = tuple((blank if native else names.released_tensor(ours, blank, config)).shape)
        spellings = [ours if native else names.released(ours)]
        if spellings == [names.OUTPUT_HEAD]:
            spellings.insert(0, names.EMBEDDING)  # where both are stored, the actions depend on this one
        if copies := [found.pop(name) for name in spellings if name in found]:
            matched[ours] = copies[0]
        else:
            missing.append(spellings[-1])
        misshapen += [f"{copy.name} is {copy.shape}, not {shape}" for copy in copies if copy.shape != shape]
    faults = {
        "missing": missing,
        "unexpected": [tensor.name for tensor in found.values()],
        "misshapen": misshapen,
        "in an unsupported type": [
            f"{t.name} is {t.dtype}" for t in matched.values() if t.dtype not in DTYPES
        ],
    }
    if report := [f"{len(which)} {fault} ({_some(which)})" for fault, which in faults.items() if which]:
        raise CheckpointError(f"The tensors do not fit the model: {'; '.join(report)}.")
    return matched


def _some(items: list[str]) -> str:
    return ", ".join(items[:3]) + (", …" if len(items) > 3 else "")
