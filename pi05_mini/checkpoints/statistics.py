"""Read the statistics of states and actions, and turn them into normalisers as each trainer does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file

from pi05_mini.checkpoints.presets import Trainer
from pi05_mini.files import MAX_JSON_BYTES, read_json, reading
from pi05_mini.inputs.normalize import Mode, Normalizer

PADDED = 32  # openpi's older statistics were taken after padding to this length
FEATURES = {"state": ("state", "observation.state"), "actions": ("actions", "action")}
NEEDS = {
    "quantile": ("q01", "q99"),
    "quantile10": ("q10", "q90"),
    "min_max": ("min", "max"),
    "mean_std": ("mean", "std"),
}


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
            contents, flat = read_json(path), {}
            for name, value in contents.get("norm_stats", contents).items():
                if isinstance(value, dict):
                    flat |= {f"{name}.{statistic}": numbers for statistic, numbers in value.items()}
                else:
                    flat[name.replace("_", ".")] = value
    split = [(*name.rpartition(".")[::2], numbers) for name, numbers in flat.items() if numbers is not None]
    return {statistic: numbers for owner, statistic, numbers in split if owner in FEATURES[feature]}


def normalizer(
    statistics: Mapping[str, Any], mode: Mode, trainer: Trainer, dims: int | None, eps: float = 1e-8
) -> Normalizer:
    """`dims` is the robot's number of dimensions where something other than the statistics tells it."""
    if absent := [name for name in NEEDS[mode] if name not in statistics]:
        raise ValueError(
            f"it lacks {' and '.join(absent)}, which {mode} normalisation needs; "
            f"it has {', '.join(statistics) or 'none'}."
        )
    # openpi computes in float64 and LeRobot in float32.
    a, b = (np.array(statistics[name], float if trainer == "openpi" else np.float32) for name in NEEDS[mode])
    if a.ndim != 1 or a.shape != b.shape:
        raise ValueError(f"{' and '.join(NEEDS[mode])} must be flat lists of one length.")
    real = len(np.trim_zeros((a != 0) | (b != 0), "b"))
    dims = dims or (real if len(a) == PADDED and trainer == "openpi" else len(a))
    if not real <= dims <= len(a):
        raise ValueError(f"it has {len(a)} dimensions, and the checkpoint {dims}.")
    a, b = a[:dims], b[:dims]
    if mode == "mean_std":
        return Normalizer(
            mode, tuple(a.tolist()), tuple((b + (1e-6 if trainer == "openpi" else eps)).tolist())
        )
    spread = (b - a + 1e-6 if trainer == "openpi" else np.where(a == b, eps, b - a)) / 2
    return Normalizer(mode, tuple((a + spread).tolist()), tuple(spread.tolist()), tuple(a.tolist()))
