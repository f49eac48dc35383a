"""Account for every tensor of a checkpoint from the headers of its files, before any weight is read."""

import json
import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.settings import typed
from pi05_mini.checkpoints.source import Source
from pi05_mini.errors import CheckpointError
from pi05_mini.files import MAX_JSON_BYTES, asking_hub, reading
from pi05_mini.model import Config, Pi05

DTYPES = {"F32": torch.float32, "BF16": torch.bfloat16, "F16": torch.float16}
PI0_MARKS = ("state_proj.", "action_time_mlp_", names.EXPERT + "norm.weight")


class Stored(NamedTuple):
    """Where one tensor lies."""

    name: str
    path: Path  # for weights on the hub, where they will be
    dtype: str
    shape: tuple[int, ...]
    span: range = range(0)  # of bytes in the file; known once that is on this computer

    def read(self) -> Tensor:
        raw = np.fromfile(self.path, np.uint8, len(self.span), offset=self.span.start)
        return torch.from_numpy(raw).view(DTYPES[self.dtype]).view(self.shape)


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


class _Uninitialised(TorchFunctionMode):
    """Even with no numbers to draw, the first `normal_` on the meta device takes over a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if func is torch.nn.init.normal_ else func(*args, **(kwargs or {}))


def skeleton(config: Config) -> Pi05:
    """The model with shapes and no numbers, which takes no memory and no time to initialise."""
    with torch.device("meta"), _Uninitialised():
        return Pi05(config)


def read_headers(source: Source, download: bool) -> list[Stored]:
    """Without `download`, the header alone is fetched of a file that is still on the hub."""
    files = _weight_files(source)
    if download or source.address:  # a bucket has no call for a header
        source.download(files)
    tensors = []
    for file in files:
        path = source.file(file)
        if path.exists():
            with reading(path):
                tensors += _local_header(path)
        elif source.repo and not download:
            tensors += _hub_header(source, source.repo, file)
        else:
            raise CheckpointError(f"The weights are missing: {source.name or source.folder} has no {file}.")
    return tensors


def _weight_files(source: Source) -> list[str]:
    index = f"{source.weights}.index.json"
    if source.file(source.weights).exists() or not source.file(index).exists():
        return [source.weights]
    return sorted(set(typed(source.json(index), _Index, index).weight_map.values()))


def _hub_header(source: Source, repo: str, file: str) -> list[Stored]:
    name = Path(source.subfolder, file).as_posix()
    with asking_hub(f"{repo}/{name}"):
        header = huggingface_hub.HfApi().parse_safetensors_file_metadata(
            repo, name, revision=source.folder.name
        )
    return [Stored(name, source.file(file), t.dtype, tuple(t.shape)) for name, t in header.tensors.items()]


def _local_header(path: Path) -> list[Stored]:
    """safetensors' own reader maps the whole file, which a small computer refuses, and hides the offsets."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if not 0 < length <= min(size - 8, MAX_JSON_BYTES):
            raise ValueError("it is truncated, or not a safetensors file (a Git LFS pointer, perhaps).")
        header = typed(json.loads(stream.read(length)), dict[str, Any], path)
    header.pop("__metadata__", None)
    entries = typed(header, dict[str, _Entry], path)
    tensors = []
    position = 8 + length
    for name, entry in sorted(entries.items(), key=lambda item: item[1].data_offsets):
        span = range(*(8 + length + offset for offset in entry.data_offsets))
        if span.stop > size:
            raise ValueError(f"it is truncated, and ends before {name} does. Download or copy it again.")
        dtype = DTYPES.get(entry.dtype)
        if span.start != position or (dtype and len(span) != math.prod(entry.shape) * dtype.itemsize):
            raise ValueError(f"its header is damaged at {name}.")
        tensors.append(Stored(name, path, entry.dtype, entry.shape, span))
        position = span.stop
    if position != size:
        raise ValueError(f"it has {size - position:,} bytes after its last tensor.")
    return tensors


def by_released_name(tensors: Collection[Stored]) -> dict[str, Stored]:
    if adapters := [t.name for t in tensors if "lora_" in t.name.lower() or ".base_layer." in t.name]:
        raise CheckpointError(
            f"These weights hold an unmerged adapter ({some(adapters)}), and nothing records its scale. "
            "Merge it first, or save it by itself with its adapter_config.json."
        )
    found: dict[str, Stored] = {}
    for tensor in tensors:
        if found.setdefault(names.respell(tensor.name), tensor) is not tensor:
            raise CheckpointError(f"The tensor {tensor.name} is stored twice.")
    refuse_pi0([name for name in found if name.startswith(PI0_MARKS)])
    found.pop(names.DEAD_HEAD, None)
    if names.EMBEDDING in found and names.OUTPUT_HEAD not in found:
        found[names.OUTPUT_HEAD] = found.pop(names.EMBEDDING)  # one table, which serves as both
    return found


def refuse_pi0(marks: list[str]) -> None:
    if marks:
        raise CheckpointError(f"These are π0 (pi0) weights, not π0.5: they hold {some(marks)}.")


def match(found: Mapping[str, Stored], config: Config, native: bool) -> dict[str, Stored]:
    """The stored tensor for each of the model's. Nothing may be missing, left over or of another shape."""
    spellings, shapes = {}, {}
    for ours, blank in skeleton(config).state_dict().items():
        theirs = ours if native else names.released(ours, config.separate_head)
        spellings[ours] = theirs
        shapes[theirs] = tuple((blank if native else names.released_tensor(ours, blank, config)).shape)
    refuse_misfit(found, shapes)
    return {ours: found[theirs] for ours, theirs in spellings.items()}


def refuse_misfit(found: Mapping[str, Stored], shapes: Mapping[str, tuple[int, ...]]) -> None:
    expected = {name: tensor for name, tensor in found.items() if name in shapes}
    faults = {
        "missing": [name for name in shapes if name not in found],
        "unexpected": [tensor.name for name, tensor in found.items() if name not in shapes],
        "misshapen": [
            f"{t.name} is {t.shape}, not {shapes[name]}"
            for name, t in expected.items()
            if t.shape != shapes[name]
        ],
        "in an unsupported type": [
            f"{t.name} is {t.dtype}" for t in expected.values() if t.dtype not in DTYPES
        ],
    }
    if report := [f"{len(which)} {fault} ({some(which)})" for fault, which in faults.items() if which]:
        raise CheckpointError(f"The tensors do not fit the model: {'; '.join(report)}.")


def some(items: list[str]) -> str:
    return ", ".join(items[:3]) + (", …" if len(items) > 3 else "")
