"""Pictures as people have them, to the square that the model reads."""

from os import PathLike
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from pi05_mini.errors import InputError

Resize = Literal["pil", "torch"]  # openpi's resizer antialiases; LeRobot's does not
MAX_PIXELS = 80_000_000
CHANNELS = (1, 3, 4)  # grey, RGB, RGBA


def letterbox(picture: Any, size: int, resize: Resize = "pil", fill: float = -1.0) -> Tensor:
    """Shrink to fit and centre on `fill`, which is black. Returns RGB in [-1, 1], (3, size, size)."""
    pixels = rgb(picture)
    ratio = max(pixels.shape[:2]) / size
    height, width = (max(1, int(side / ratio)) for side in pixels.shape[:2])
    if resize == "pil":
        whole = pixels if pixels.dtype == np.uint8 else np.rint(255 * pixels).astype(np.uint8)
        shrunk = Image.fromarray(whole).resize((width, height), Image.Resampling.BILINEAR)
        inner = np.asarray(shrunk).transpose(2, 0, 1).astype(np.float32, order="C") / 127.5 - 1
    else:
        planes = torch.from_numpy(pixels.astype(np.float32)).permute(2, 0, 1)
        inner = F.interpolate(planes[None], (height, width), mode="bilinear")[0].numpy()
        inner = inner / (127.5 if pixels.dtype == np.uint8 else 0.5) - 1
    top, left = (size - height) // 2, (size - width) // 2
    square = np.full((3, size, size), fill, np.float32)
    square[:, top : top + height, left : left + width] = inner
    return torch.from_numpy(square)


def rgb(picture: Any) -> NDArray[Any]:
    """A path, PIL image, array or tensor as (height, width, 3): uint8, or float32 from 0 to 1."""
    pixels = _in_range(_channels_last(_array(picture)))
    if pixels.shape[2] == 4:
        colour, alpha = np.split(_fractions(pixels), [3], axis=2)
        if not alpha.any():
            raise InputError(
                "The picture is wholly transparent. If its fourth channel is not alpha, drop it."
            )
        return colour * alpha  # on black, like the letterbox
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels


def _array(picture: Any) -> NDArray[Any]:
    if isinstance(picture, Tensor):
        picture = picture.detach().cpu()
        return (picture.float() if picture.is_floating_point() else picture).numpy()
    try:
        if isinstance(picture, str | PathLike):
            with Image.open(picture) as image:
                return _decode(image)
        return _decode(picture) if isinstance(picture, Image.Image) else np.asarray(picture)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"The picture cannot be read: {str(error)[:300]}") from error


def _decode(image: Image.Image) -> NDArray[Any]:
    _check_size(image.height, image.width)
    if getattr(image, "tile", None) and getattr(image, "fp", True) is None:  # PIL reads a file on first use
        raise ValueError("its file was closed before its pixels were read. Call load() in the with block.")
    image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        return np.asarray(image.convert("I")).clip(0, 65535).astype(np.uint16)
    if image.mode == "F":
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise InputError(f"The picture is {width} × {height}; it needs from 1 to {MAX_PIXELS:,} pixels.")


def _channels_last(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "buif":
        raise InputError("A picture is a path, a PIL image, or an array or tensor of numbers.")
    if array.ndim == 2:
        array = array[:, :, None]
    elif array.ndim == 4:
        raise InputError(f"The picture's shape {array.shape} is that of a batch. Pass one picture of it.")
    elif array.ndim != 3 or (array.shape[0] in CHANNELS) == (array.shape[2] in CHANNELS):
        raise InputError(
            f"The picture's shape {array.shape} does not tell its layout. Pass one picture, "
            "with 1, 3 or 4 channels on the first axis or the last but not both, or a PIL image."
        )
    elif array.shape[0] in CHANNELS:
        array = array.transpose(1, 2, 0)
    _check_size(*array.shape[:2])
    return array


def _in_range(array: NDArray[Any]) -> NDArray[Any]:
    """The type declares the range. Values that contradict it are refused, since a guess would go unseen."""
    if array.dtype == np.uint8:
        return array
    low, high, kind = float(array.min()), float(array.max()), array.dtype.kind
    if kind == "u" and array.itemsize == 2:
        if not 0 < high <= 255:
            return array.astype(np.float32) / 65535
    elif kind in "fb":
        if low >= -1e-3 and high <= 1 + 1e-3:  # false for NaN; the slack is for rounding
            return array.astype(np.float32).clip(0, 1)
    elif low >= 0 and high <= 255 and high != 1:
        return array.astype(np.uint8)
    raise InputError(
        f"The picture is {array.dtype} with values from {low:g} to {high:g}, so its range is unclear. "
        "Pass uint8 from 0 to 255, uint16 from 0 to 65535, or floats from 0 to 1."
    )


def _fractions(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels.astype(np.float32) / 255 if pixels.dtype == np.uint8 else pixels
