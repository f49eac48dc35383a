"""Pictures in every form that people have them."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from pi05_mini import InputError
from pi05_mini.inputs import images
from pi05_mini.inputs.images import letterbox
from tests.tiny import frame

RGB = frame()
GREY = RGB[..., 0]
RESIZERS = pytest.mark.parametrize("resize", ["pil", "torch"])


def same(picture, expected, resize):
    torch.testing.assert_close(letterbox(picture, 16, resize), letterbox(expected, 16, resize))


@RESIZERS
@pytest.mark.parametrize(
    "picture",
    [
        Image.fromarray(RGB),
        Image.fromarray(RGB).convert("RGBA"),
        Image.fromarray(RGB).convert("CMYK"),
        RGB / 255,
        RGB.astype(np.uint16) * 257,
        RGB.astype(">u2") * 257,
        RGB.tolist(),
        RGB[..., ::-1].copy()[..., ::-1],  # as after turning OpenCV's BGR round
        RGB.transpose(2, 0, 1),
        np.dstack([RGB, np.full_like(GREY, 255)]),
        torch.from_numpy(RGB),
        (torch.from_numpy(RGB).permute(2, 0, 1) / 255).requires_grad_(),
    ],
)
def test_every_form_of_a_picture_gives_the_same_pixels(picture, resize):
    same(picture, RGB, resize)


@RESIZERS
def test_files_grey_and_sixteen_bits(tmp_path, resize):
    for name, pixels in [
        ("grey.png", GREY),
        ("deep.png", GREY.astype(np.uint16) * 257),
        ("deep.tif", GREY.astype(np.uint16) * 257),
    ]:
        Image.fromarray(pixels).save(tmp_path / name)
        for picture in (tmp_path / name, str(tmp_path / name), pixels, pixels[None]):
            same(picture, np.dstack([GREY] * 3), resize)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # the camera was held upright
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "phone.png", exif=exif)
    same(tmp_path / "phone.png", RGB, "pil")
    with Image.open(tmp_path / "phone.png") as opened:
        same(opened, RGB, "pil")


def test_what_is_transparent_is_black():
    shown = GREY > 100
    same(np.dstack([RGB, shown.astype(np.uint8) * 255]), RGB * shown[..., None], "pil")


@RESIZERS
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(5, 700), st.integers(5, 700))
def test_the_letterbox_is_black_and_centred_with_the_odd_pixel_last(resize, height, width):
    white = letterbox(np.full((height, width, 3), 255, np.uint8), 224, resize)
    assert white.shape == (3, 224, 224) and (white.abs() > 0.9999).all()
    for side, lit in ((height, (white[0] > 0).any(1)), (width, (white[0] > 0).any(0))):
        length = int(side / (max(height, width) / 224))
        assert lit.nonzero()[:, 0].tolist() == list(range((224 - length) // 2, (224 + length) // 2))


def test_only_openpis_resizer_antialiases():
    stripes = np.tile(np.array([255, 0, 0], np.uint8), (48, 16))
    assert letterbox(stripes, 16, "pil").mean() == pytest.approx(-1 / 3, abs=0.02)
    assert letterbox(stripes, 16, "torch").mean() == -1


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (RGB.astype(np.float32), "range"),
        (RGB / 127.5 - 1, "range"),
        (RGB.astype(np.uint16), "range"),
        (RGB.astype(int) * 2, "range"),
        (np.full((8, 8, 3), np.nan), "nan"),
        (np.zeros((3, 8, 3), np.uint8), "layout"),
        (np.zeros((8, 8, 5), np.uint8), "layout"),
        (RGB[None], "batch"),
        (np.zeros((8, 8, 4), np.uint8), "transparent"),
        (np.zeros((0, 8, 3), np.uint8), "pixels"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "pixels"),
        ([[1], [1, 2]], "cannot be read"),
        ("absent.png", "absent.png"),
        (__file__, "cannot be read"),
        (None, "a path, a PIL image"),
    ],
)
def test_an_unclear_picture_is_refused(picture, message):
    with pytest.raises(InputError, match=message):
        letterbox(picture, 16)


def test_a_cut_or_huge_file_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "photo.png"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="truncated"):
        letterbox(path, 16)
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    with pytest.raises(InputError, match="32 × 24"):  # from the header alone
        letterbox(path, 16)


def test_an_image_may_outlive_its_file_only_if_it_was_read(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "photo.png")
    with Image.open(tmp_path / "photo.png") as unread, Image.open(tmp_path / "photo.png") as read:
        read.load()
    assert letterbox(read, 16).equal(letterbox(RGB, 16))
    with pytest.raises(InputError, match="closed before its pixels were read"):
        letterbox(unread, 16)
