"""Pictures as people have them, to the square that the model reads."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def letterbox(picture: Any, size: int) -> Tensor:
    """Shrink to fit and centre on black, as openpi does. Returns RGB in [-1, 1], (3, size, size)."""
    image = (picture if isinstance(picture, Image.Image) else Image.fromarray(np.asarray(picture))).convert(
        "RGB"
    )
    ratio = max(image.size) / size
    width, height = int(image.width / ratio), int(image.height / ratio)
    square = Image.new("RGB", (size, size))
    square.paste(
        image.resize((width, height), Image.Resampling.BILINEAR), ((size - width) // 2, (size - height) // 2)
    )
    return torch.from_numpy(np.array(square)).permute(2, 0, 1) / 127.5 - 1
