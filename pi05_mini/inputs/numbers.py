"""Numbers from a caller, checked before they reach the model."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pi05_mini.errors import InputError


def is_whole(value: Any, least: int, most: int) -> bool:
    """Whether this is an integer within these limits. 10.0 and True are not."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and least <= int(value) <= most


def finite(values: Any, shape: tuple[int, ...], what: str) -> Tensor:
    """A list, array or tensor as float32 on the CPU, if it has this shape and no NaN or infinity."""
    try:
        if not isinstance(values, Tensor):
            values = torch.from_numpy(np.asarray(values).astype(np.float64, order="C", casting="same_kind"))
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {what} must be an array of numbers, of shape {shape}.") from error
    if values.shape != shape:
        raise InputError(f"The {what} has shape {tuple(values.shape)}, and this policy takes {shape}.")
    tensor = values.detach().to("cpu", torch.float32)
    if not tensor.isfinite().all():
        where = (~tensor.isfinite()).nonzero()[0].tolist()
        raise InputError(f"The {what} is not finite: it holds {tensor[tuple(where)].item()} at {where}.")
    return tensor
