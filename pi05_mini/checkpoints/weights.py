"""Fill a model from its files, one tensor at a time, in the precision that suits the device."""

import math
from collections.abc import Mapping

import numpy as np
import torch

from pi05_mini.checkpoints.headers import DTYPES, Stored, skeleton
from pi05_mini.checkpoints.source import Source
from pi05_mini.errors import InputError
from pi05_mini.model import Config, Pi05
from pi05_mini.model.layers import Linear
from pi05_mini.runtime import fast
from pi05_mini.runtime.fast.products import WideGemma, WideLinear

# Small or touchy parts stay in float32 beside 16-bit matrices, as in openpi's PyTorch port.
ALWAYS_FLOAT32 = ("norm", "vision.patch", "vision.position", "expert.time_", "expert.action_")

Device = str | torch.device | None
Precision = str | torch.dtype | None


def is_large(config: Config) -> bool:
    """A smaller model is simply copied, and runs in float32 on the CPU by default."""
    return sum(parameter.numel() for parameter in skeleton(config).parameters()) > fast.LARGE


def placement(device: Device, dtype: Precision, large: bool) -> tuple[torch.device, torch.dtype]:
    """Check the caller's choice, and fill in what it leaves open."""
    try:
        device = torch.device(device or ("cuda" if large and torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"The device {device} cannot be used: {str(error).splitlines()[0]}") from error
    if dtype is None:
        if device.type == "cpu" or not large:
            return device, torch.float32
        emulated = device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0)  # a T4, say
        return device, torch.float16 if emulated else torch.bfloat16
    for known in DTYPES.values():
        if str(known) in (str(dtype), f"torch.{dtype}"):
            return device, known
    raise InputError(f"The dtype is {dtype}; choose float32, bfloat16 or float16.")


def precision_of(name: str, dtype: torch.dtype, stored: torch.dtype) -> torch.dtype:
    """How a tensor is held for arithmetic in `dtype`. For float32 it stays as stored, and is widened."""
    if any(part in name for part in ALWAYS_FLOAT32):
        return torch.float32
    return stored if dtype == torch.float32 else dtype


def fill(
    config: Config, source: Source, stored: Mapping[str, Stored], device: torch.device, dtype: torch.dtype
) -> Pi05:
    model = skeleton(config)
    # On a CPU a large model stays in its file, mapped into memory and in the type that it was stored in.
    mapped = device.type == "cpu" and is_large(config)
    files = {t.file for t in stored.values()} if mapped else set()
    maps = {file: np.memmap(source.file(file), mode="c") for file in files}
    state = {}
    for name, blank in model.state_dict().items():
        entry, kind = stored[name], DTYPES[stored[name].dtype]
        size = math.prod(entry.shape) * kind.itemsize
        if mapped and entry.offset % kind.itemsize == 0:
            raw = np.asarray(maps[entry.file][entry.offset : entry.offset + size])
        else:
            raw = np.fromfile(source.file(entry.file), np.uint8, size, offset=entry.offset)
        wanted = precision_of(name, dtype, kind if mapped else dtype)
        state[name] = torch.from_numpy(raw).view(kind).view(blank.shape).to(device, wanted)
    model.load_state_dict(state, assign=True)
    return widen_on_use(model.eval()) if dtype == torch.float32 else model.eval()


def widen_on_use(model: Pi05) -> Pi05:
    """Float32 arithmetic on 16-bit weights: half the memory, and most CPUs are slow in 16 bits.

    Only the class of a module changes, so its parameters keep their names and `model.float()` still works.
    """
    for module in model.modules():
        if isinstance(module, Linear) and any(p.dtype != torch.float32 for p in module.parameters()):
            module.__class__ = WideLinear
    if model.backbone.table.dtype != torch.float32:
        model.backbone.__class__ = WideGemma
    return model
