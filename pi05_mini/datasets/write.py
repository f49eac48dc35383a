"""Write demonstrations as a LeRobot v3.0 dataset, with one video a camera."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pi05_mini.datasets.layout import LANGUAGE
from pi05_mini.errors import InputError
from pi05_mini.files import Location, new_folder, write_json

FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
DATA, VIDEO = f"data/{FILE}.parquet", f"videos/{{video_key}}/{FILE}.mp4"
FIRST = {"chunk_index": 0, "file_index": 0}
# Every second frame is a key frame, as in LeRobot, so that any frame is quick to reach. Colour keeps its
# full resolution, since a thing in a small picture is only a few pixels wide.
CODEC, PIXELS, OPTIONS = "h264", "yuv444p", {"g": "2", "crf": "12", "preset": "veryfast", "bf": "0"}
NOTE = pa.struct(
    {"role": pa.string(), "content": pa.string(), "style": pa.string(), "timestamp": pa.float32()}
    | {"camera": pa.string(), "tool_calls": pa.list_(pa.string())}
)
COUNTERS = ("frame_index", "episode_index", "index", "task_index")


class Demonstration(NamedTuple):
    task: str
    pictures: Mapping[str, NDArray[np.uint8]]  # camera -> (frames, height, width, 3)
    states: NDArray[np.float32]  # (frames, dims)
    actions: NDArray[np.float32]  # (frames, dims)
    subtasks: Sequence[str] = ()  # one a frame, if there are any


def write(
    folder: Location,
    episodes: Iterable[Demonstration],
    fps: float,
    names: Sequence[str],
    action_names: Sequence[str] | None = None,
) -> int:
    """Returns the number of frames. `names` are the state's, and the action's unless it has its own.

    An episode needs one picture from each camera, one state and one action for every frame.
    """
    if isinstance(fps, bool) or not isinstance(fps, Real) or not 0.01 <= fps <= 10_000:
        raise InputError(f"The rate must be from 0.01 to 10,000 frames a second, not {fps!r}.")
    rate = Fraction(float(fps)).limit_denominator(1001)
    fps = int(rate) if rate.denominator == 1 else float(rate)
    episodes = iter(episodes)
    if (first := next(episodes, None)) is None:
        raise InputError("A dataset needs at least one episode.")
    labels = {"observation.state": list(names), "action": list(action_names or names)}
    _check(first, 0, first, labels)
    tasks: dict[str, int] = {}
    listing, numbers, total = [], [], 0
    with new_folder(folder, InputError) as root, ExitStack() as files:
        data = files.enter_context(pq.ParquetWriter(_place(root, DATA), _table(first, 0, 0, 0, fps).schema))
        streams = {}
        for camera, pictures in first.pictures.items():
            video = files.enter_context(av.open(str(_place(root, VIDEO, video_key=camera)), "w"))
            stream: Any = video.add_stream(
                CODEC, rate, OPTIONS, height=pictures.shape[1], width=pictures.shape[2], pix_fmt=PIXELS
            )
            streams[camera] = stream
        for number, episode in enumerate(chain([first], episodes)):
            _check(episode, number, first, labels)
            data.write_table(_table(episode, number, total, tasks.setdefault(episode.task, len(tasks)), fps))
            for camera, stream in streams.items():
                for picture in episode.pictures[camera]:
                    stream.container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            listing.append(_listed(episode, number, total, fps))
            numbers.append((episode.states, episode.actions))
            total += len(episode.states)
        for stream in streams.values():
            stream.container.mux(stream.encode())

        pq.write_table(pa.Table.from_pylist(listing), _place(root, f"meta/episodes/{FILE}.parquet"))
        # LeRobot reads this table with pandas, and expects the sentences to be its index.
        table = pa.table({"task_index": list(tasks.values()), "task": list(tasks)})
        index = {
            "name": "task",
            "field_name": "task",
            "pandas_type": "unicode",
            "numpy_type": "object",
            "metadata": None,
        }
        pandas = {"index_columns": ["task"], "column_indexes": [], "columns": [index]}
        pq.write_table(
            table.replace_schema_metadata({"pandas": json.dumps(pandas)}), root / "meta/tasks.parquet"
        )
        columns = zip(("observation.state", "action"), zip(*numbers, strict=True), strict=True)
        write_json(
            root / "meta/stats.json", {name: _statistics(np.concatenate(parts)) for name, parts in columns}
        )
        totals = {"total_episodes": len(listing), "total_frames": total, "total_tasks": len(tasks)}
        write_json(
            root / "meta/info.json",
            {"codebase_version": "v3.0", "fps": fps, **totals, "splits": {"train": f"0:{len(listing)}"}}
            | {"data_path": DATA, "video_path": VIDEO, "features": _features(first, fps, labels)},
        )
    return total


def _check(
    episode: Demonstration, number: int, first: Demonstration, labels: Mapping[str, list[str]]
) -> None:
    """One picture too many would put every later episode out of step."""
    frames = len(episode.states)
    if not frames or not isinstance(episode.task, str) or not episode.task.strip():
        raise InputError(f"Episode {number} needs a task, and at least one frame.")
    if not episode.pictures or episode.pictures.keys() != first.pictures.keys():
        raise InputError(f"Episode {number} needs at least one camera, and the same ones as the first.")
    if len(episode.subtasks) != (frames if len(first.subtasks) else 0):
        raise InputError(f"Episode {number} needs a subtask for every frame, or no episode may have any.")
    for (column, names), values in zip(labels.items(), (episode.states, episode.actions), strict=True):
        if np.shape(values) != (frames, len(names)):
            raise InputError(
                f"In episode {number}, {column} has the shape {np.shape(values)}, and not {frames} frames × "
                f"{len(names)} names. If actions have other names than states, pass action_names."
            )
        if not np.isfinite(values).all():
            raise InputError(f"In episode {number}, {column} is not finite.")
    for camera, pictures in episode.pictures.items():
        shape = (frames, *first.pictures[camera].shape[1:3], 3)
        if pictures.shape != shape or pictures.dtype != np.uint8:
            raise InputError(
                f"In episode {number}, {camera} has {pictures.dtype} pictures, {pictures.shape}. "
                f"They must be uint8, {shape}: one for each of its {frames} states."
            )


def _place(root: Path, pattern: str, **fields: str) -> Path:
    path = root / pattern.format(**FIRST, **fields)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _table(episode: Demonstration, number: int, start: int, task: int, fps: float) -> pa.Table:
    frames = np.arange(len(episode.states))
    times = (frames / fps).astype(np.float32)
    columns = {
        name: pa.FixedSizeListArray.from_arrays(values.astype(np.float32).ravel(), values.shape[1])
        for name, values in (("observation.state", episode.states), ("action", episode.actions))
    }
    counters = (frames, np.full_like(frames, number), start + frames, np.full_like(frames, task))
    columns |= {"timestamp": times, **dict(zip(COUNTERS, counters, strict=True))}
    if episode.subtasks:
        notes = [
            {"role": "assistant", "content": text, "style": "subtask", "timestamp": times[i]}
            for i, text in enumerate(episode.subtasks)
            if i == 0 or text != episode.subtasks[i - 1]
        ]
        columns[LANGUAGE] = pa.repeat(pa.scalar(notes, pa.list_(NOTE)), len(frames))
    return pa.table(columns)


def _listed(episode: Demonstration, number: int, start: int, fps: float) -> dict[str, Any]:
    end, videos = start + len(episode.states), [f"videos/{camera}" for camera in episode.pictures]
    row = {"episode_index": number, "tasks": [episode.task], "length": end - start}
    row |= {"dataset_from_index": start, "dataset_to_index": end}
    row |= {f"{owner}/{name}": 0 for owner in ("data", "meta/episodes", *videos) for name in FIRST}
    for video in videos:
        row |= {f"{video}/from_timestamp": start / fps, f"{video}/to_timestamp": end / fps}
    return row


def _statistics(values: NDArray[np.float32]) -> dict[str, list[float]]:
    found = {"min": values.min(0), "max": values.max(0), "mean": values.mean(0), "std": values.std(0)}
    found |= {f"q{share:02}": np.percentile(values, share, axis=0) for share in (1, 10, 50, 90, 99)}
    return {name: numbers.tolist() for name, numbers in found.items()} | {"count": [len(values)]}


def _features(episode: Demonstration, fps: float, labels: Mapping[str, list[str]]) -> dict[str, Any]:
    def single(dtype: str) -> dict[str, Any]:
        return {"dtype": dtype, "shape": [1], "names": None}

    features: dict[str, Any] = {
        column: {"dtype": "float32", "shape": [len(names)], "names": names}
        for column, names in labels.items()
    }
    features["timestamp"] = single("float32")
    features |= {name: single("int64") for name in COUNTERS}
    features |= {LANGUAGE: single("language")} if episode.subtasks else {}
    info = {"video.codec": CODEC, "video.pix_fmt": PIXELS, "video.fps": fps, "is_depth_map": False}
    for camera, pictures in episode.pictures.items():
        axes = ["height", "width", "channels"]
        features[camera] = {"dtype": "video", "shape": pictures.shape[1:], "names": axes, "info": info}
    return features
