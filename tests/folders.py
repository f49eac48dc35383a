"""Checkpoint folders in other trainers' formats, and ways to damage them."""

import json
import math
import shutil
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from pi05_mini.checkpoints import names

RECORDED = Path(__file__).parent / "reference" / "recorded"
SHARED = Path(__file__).parents[2] / "shared"


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is other people's data, which the repository does not carry")
    return SHARED / name


def lerobot_folder(tmp_path, robot="0.7.1/quantiles"):
    """All that LeRobot saved, which is everything but weights."""
    return shutil.copytree(RECORDED / robot, tmp_path / "lerobot")


def released_tensors(model, prefix=""):
    return {
        prefix + names.released(name): names.released_tensor(name, tensor, model.config).clone()
        for name, tensor in model.state_dict().items()
    }


def hollow_weights(path, shapes):
    """A bfloat16 file of zeros that takes no room on disk, whatever its size."""
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + 2 * math.prod(shape)
        header[name] = {"dtype": "BF16", "shape": list(shape), "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(8 + len(text) + end)


@contextmanager
def editing(path):
    contents = json.loads(path.read_bytes())
    yield contents
    path.write_text(json.dumps(contents))


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
