"""Read the statistics of states and actions, and turn them into normalisers as each trainer does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file

from pi05_mini.checkpoints import bucket
from pi05_mini.checkpoints.presets import Trainer
from pi05_mini.checkpoints.source import Source
from pi05_mini.files import MAX_JSON_BYTES, Location, read_json, reading
from pi05_mini.inputs.normalize import Mode, Normalizer

PADDED = 32  # some of openpi's statistics were taken after padding to this length
FEATURES = {"state": ("state", "observation.state"), "actions": ("actions", "action")}
NEEDS = {
    "quantile": ("q01", "q99"),
    "quantile10": ("q10", "q90"),
    "min_max": ("min", "max"),
    "mean_std": ("mean", "std"),
}


def find_statistics(source: Source, given: Location) -> Path:
    """The file that a caller means: a path, a gs:// address, or a robot in the checkpoint's assets."""
    if bucket.is_address(given):
        return bucket.download_file(str(given))
    path = Path(given).expanduser()
    robot = source.file("assets") / path / "norm_stats.json"
    return robot if not path.is_file() and robot.is_file() else path


def read_statistics(path: Path, feature: str) -> dict[str, Any]:
    """All that a file says of "state" or "actions", by statistic.

    It may be openpi's norm_stats.json, a LeRobot processor's tensors, a LeRobot dataset's stats.json or
    transformers' processor_config.json. They nest differently, so all are flattened to `feature.statistic`.
    """
    with reading(path):
        if path.suffix.lower() == ".safetensors":
            if path.stat().st_size > MAX_JSON_BYTES:
                raise ValueError("it is too large to be statistics.")
            try:
                flat = {name: tensor.tolist() for name, tensor in load_file(path).items()}
            except SafetensorError as error:
                raise ValueError(error) from error
        else:
            contents = read_json(path)
            flat = {}
            for name, value in contents.get("norm_stats", contents).items():
                if isinstance(value, dict):
                    flat |= {f"{name}.{statistic}": numbers for statistic, numbers in value.items()}
                else:
                    flat[name.replace("_", ".")] = value
    statistics = {}
    for name, numbers in flat.items():
        owner, _, statistic = name.rpartition(".")
        if owner in FEATURES[feature] and numbers is not None:
            statistics[statistic] = numbers
    return statistics


def columns(statistics: Mapping[str, Any], mode: Mode) -> NDArray[np.float64]:
    """The two statistics that this mode needs, (2, dimensions)."""
    if absent := [name for name in NEEDS[mode] if name not in statistics]:
        raise ValueError(
            f"it lacks {' and '.join(absent)}, which {mode} normalisation needs; "
            f"it has {', '.join(statistics) or 'none'}."
        )
    first, second = (np.asarray(statistics[name]) for name in NEEDS[mode])
    numeric = {first.dtype.kind, second.dtype.kind} <= set("iuf")
    if not numeric or first.ndim != 1 or first.shape != second.shape:
        raise ValueError(f"{' and '.join(NEEDS[mode])} must be flat lists of numbers, of one length.")
    return np.array([first, second], np.float64)


def used_length(pair: NDArray[np.float64]) -> int:
    """The number of dimensions, without those at the end that are always zero."""
    return int(np.flatnonzero(pair.any(axis=0)).max(initial=-1)) + 1


def normalizer(
    statistics: Mapping[str, Any], mode: Mode, trainer: Trainer, dims: int | None, eps: float = 1e-8
) -> Normalizer:
    """`dims` is the robot's number of dimensions where something other than the statistics tells it."""
    pair = columns(statistics, mode)
    stored, used = pair.shape[1], used_length(pair)
    dims = dims or (used if stored == PADDED and trainer == "openpi" else stored)
    if not used <= dims <= stored:
        raise ValueError(f"it has {stored} dimensions, and the checkpoint {dims}.")
    pair = pair[:, :dims].astype(np.float64 if trainer == "openpi" else np.float32)  # as each computes
    if mode == "mean_std":
        mean, std = pair
        std = std + (1e-6 if trainer == "openpi" else eps)
        return Normalizer(mode, tuple(mean.tolist()), tuple(std.tolist()))
    low, high = pair
    width = high - low + 1e-6 if trainer == "openpi" else np.where(low == high, eps, high - low)
    spread = width / 2
    return Normalizer(mode, tuple((low + spread).tolist()), tuple(spread.tolist()), tuple(low.tolist()))
