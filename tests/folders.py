"""Checkpoint folders in other trainers' formats, and ways to damage them."""

import json
import math
import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.torch import save_file

from pi05_mini.checkpoints import names, sizes
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.model import Config
from tests.reference import cases
from tests.reference.standin.standin import released_shapes, weight
from tests.tiny import character_tokenizer

RECORDED = Path(__file__).parent / "reference" / "recorded"
SHRUNK = Config(**cases.SHRUNK)
SHARED = Path(__file__).parents[2] / "shared"


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is other people's data, which the repository does not carry")
    return SHARED / name


def lerobot_folder(tmp_path, robot="0.7.1/quantiles"):
    """All that LeRobot saved, and hollow weights of the released size."""
    return with_hollow_release(shutil.copytree(RECORDED / robot, tmp_path / "lerobot"))


def with_hollow_release(folder):
    folder.mkdir(parents=True, exist_ok=True)
    hollow_weights(folder / "model.safetensors", released_shapes())
    return folder


def write_statistics(folder, state, actions, robot="lab/arm"):
    """As openpi keeps them. Each of the two is a pair of lists: the 1st percentile and the 99th."""
    named = {"state": state, "actions": actions}
    contents = {name: {"q01": list(low), "q99": list(high)} for name, (low, high) in named.items()}
    path = folder / "assets" / robot / "norm_stats.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"norm_stats": contents}))
    return path


def released_tensors(model, prefix=""):
    config = model.config
    return {
        prefix + names.released(name, config.separate_head): names.released_tensor(
            name, tensor, config
        ).clone()
        for name, tensor in model.state_dict().items()
    }


def shrink_the_release(monkeypatch, config=SHRUNK):
    """LeRobot's and openpi's configs always mean 3.35 billion parameters. Let them mean these few."""
    read = sizes._released
    monkeypatch.setattr(sizes, "_released", lambda *args: replace(config, horizon=read(*args).horizon))


def shrunk_tensors(separate_head=False):
    """The weights on which tests/reference/record_shrunk.py ran LeRobot."""
    blanks = released_tensors(skeleton(replace(SHRUNK, separate_head=separate_head)))
    return {name: weight(name, blank.shape, seed=0).float() for name, blank in blanks.items()}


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


def edit_column(folder, column, change):
    """Replace the values of a column of a dataset's first data file."""
    path = min(folder.glob("data/*/*.parquet"))
    table = pq.read_table(path)
    values = pa.array(change(table[column].to_pylist()))
    pq.write_table(table.set_column(table.column_names.index(column), column, values), path)


def assert_same_frames(dataset, theirs):
    """`theirs` is what tests/reference/record_datasets.py read from the same folder."""
    frames = np.arange(len(dataset))
    actions, valid = dataset.chunks(frames, theirs["action"].shape[1])
    assert np.array_equal(dataset.rows["state"], theirs["observation.state"])
    assert np.array_equal(actions, theirs["action"]) and np.array_equal(~valid, theirs["action_is_pad"])
    assert [dataset.task(i) for i in frames] == list(theirs["task"])
    assert [dataset.subtask(i) or "" for i in frames] == list(theirs["subtask"])
    assert set(dataset.cameras) == {name for name in theirs if ".images." in name}
    for camera in dataset.cameras:
        backward = [dataset.picture(i, camera) for i in frames[::-1]]
        assert np.array_equal(backward[::-1], theirs[camera]), camera


def fineart_folder(tmp_path, monkeypatch):
    """A shrunken FineART, with the files that LeRobot saved for it."""
    shrink_the_release(monkeypatch)
    folder = shutil.copytree(RECORDED / "0.7.1/fineart", tmp_path / "fineart")
    tensors = shrunk_tensors(separate_head=True)
    tensors[names.OUTPUT_HEAD][cases.TEMPTING] *= 4
    save_file({f"model.{name}": tensor for name, tensor in tensors.items()}, folder / "model.safetensors")
    character_tokenizer().save(str(folder / "tokenizer.json"))
    return folder
