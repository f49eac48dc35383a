"""A dataset's frames, in any order, in memory that does not grow with their number."""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from pi05_mini.datasets.layout import LANGUAGE, Layout, locate
from pi05_mini.datasets.pictures import Videos, stored_picture
from pi05_mini.errors import InputError
from pi05_mini.files import Location, reading

ROWS_AT_ONCE = 2048
UNLABELLED = -1


class Dataset:
    """A folder or a hub name. Frames are numbered from 0, episode after episode.

    `rows` has a record for each frame: "state", "action", "time" (in its episode), "episode" (an index
    into `episodes`), "task" and "subtask" (into `sentences`) and "row" (in its file). Opening a dataset
    checks every record and spools them to a temporary file. Pictures are decoded when they are asked for.
    """

    def __init__(self, source: Location, revision: str | None = None) -> None:
        self.source, self.layout = str(source), Layout(locate(source, revision))
        layout = self.layout
        self.fps, self.cameras, self.episodes = layout.fps, layout.cameras, layout.episodes
        self.names = {"state": layout.names(layout.state), "action": layout.names(layout.action)}
        self._videos = Videos(self.fps)
        self._numbers: dict[str, int] = {}  # of the sentences that are in use
        self._positions = {episode.number: i for i, episode in enumerate(self.episodes)}
        self._record = np.dtype(
            [(name, np.float32, (len(names),)) for name, names in self.names.items()]
            + [("time", np.float64), *((name, np.int32) for name in ("episode", "task", "subtask", "row"))]
        )
        digest, self.labelled = hashlib.sha256(), 0  # frames with a subtask
        self.ends = np.zeros(len(self.episodes), np.int64)  # one past each episode's last frame
        counts = np.zeros_like(self.ends)
        with tempfile.TemporaryFile() as spool:
            for path in dict.fromkeys(episode.data for episode in self.episodes):
                with reading(path, InputError):
                    for rows in self._read(path):
                        np.maximum.at(self.ends, rows["episode"], counts.sum() + 1 + np.arange(len(rows)))
                        np.add.at(counts, rows["episode"], 1)
                        self.labelled += int((rows["subtask"] != UNLABELLED).sum())
                        digest.update(rows.tobytes())
                        spool.write(rows.tobytes())
            self._check_lengths(counts)
            spool.flush()
            self.rows: NDArray[Any] = np.asarray(np.memmap(spool, self._record, "r"))
        self.sentences = list(self._numbers)
        digest.update(repr(self.sentences).encode())
        self.fingerprint = digest.hexdigest()[:16]  # of all but the pictures

    def __len__(self) -> int:
        return len(self.rows)

    def pictures_fingerprint(self) -> str:
        """A digest of the files that hold the pictures: each one's size, and a few blocks from along it."""
        digest = hashlib.sha256()
        videos = [path for episode in self.episodes for path, _ in episode.videos.values()]
        tables = [episode.data for episode in self.episodes if len(episode.videos) < len(self.cameras)]
        for path in dict.fromkeys(videos + tables):
            with reading(path, InputError), path.open("rb") as file:
                size = path.stat().st_size
                digest.update(str(size).encode())
                for quarter in range(4):
                    file.seek(size * quarter // 4)
                    digest.update(file.read(2**14))
        return digest.hexdigest()[:16]

    def task(self, frame: int) -> str:
        return self.sentences[self.rows["task"][frame]]

    def subtask(self, frame: int) -> str | None:
        number = self.rows["subtask"][frame]
        return None if number == UNLABELLED else self.sentences[number]

    def picture(self, frame: int, camera: str) -> NDArray[np.uint8]:
        """RGB, height × width × 3."""
        row = self.rows[frame]
        episode = self.episodes[row["episode"]]
        if camera not in self.cameras:
            raise InputError(f"There is no camera {camera!r}. The dataset has {', '.join(self.cameras)}.")
        if camera not in episode.videos:
            return stored_picture(episode.data, camera, int(row["row"]))
        path, start = episode.videos[camera]
        return self._videos.frame(path, start + row["time"])

    def chunks(
        self, frames: NDArray[np.int64], horizon: int
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The actions from each frame on, (B, H, dims), and which of them lie inside its episode, (B, H).

        Past the end, the last action is repeated.
        """
        steps, ends = frames[:, None] + np.arange(horizon), self.ends[self.rows["episode"][frames], None]
        return self.rows["action"][np.minimum(steps, ends - 1)], steps < ends

    def _read(self, path: Path) -> Iterator[NDArray[Any]]:
        layout, start = self.layout, 0
        wanted = [layout.state, layout.action, "timestamp", "episode_index", "frame_index", "task_index"]
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            labels = [name for name in (LANGUAGE, "subtask_index") if name in file.schema_arrow.names]
            for batch in file.iter_batches(ROWS_AT_ONCE, columns=wanted + labels, use_threads=False):
                rows, numbers = np.zeros(len(batch), self._record), batch["episode_index"].to_pylist()
                rows["episode"] = [self._positions.get(number, -1) for number in numbers]
                rows["row"], start = start + np.arange(len(batch)), start + len(batch)
                listed = np.array([i >= 0 and self.episodes[i].data == path for i in rows["episode"]], bool)
                if listed.any():
                    yield self._fill(rows[listed], batch.filter(listed))

    def _fill(self, rows: NDArray[Any], batch: pa.RecordBatch) -> NDArray[Any]:
        layout = self.layout
        for field, column in (("state", layout.state), ("action", layout.action), ("time", "timestamp")):
            values, size = batch[column], rows[field][0].size
            nested = pa.types.is_nested(values.type)  # LeRobot stores a list of one number as that number
            sizes = set(pc.list_value_length(values).to_pylist()) if nested else {1}
            if sizes != {size}:
                raise ValueError(f"{column} should have {size} numbers in each row, and has {sizes}.")
            flat = (values.flatten() if nested else values).to_numpy(zero_copy_only=False)
            rows[field] = flat.reshape(rows[field].shape)
            for row, *where in np.argwhere(~np.isfinite(rows[field]))[:1]:
                place = f"episode {batch['episode_index'][row]}, frame {batch['frame_index'][row]}"
                what = column + "".join(f" ({self.names[field][i]})" for i in where)
                raise ValueError(f"{what} is not finite in {place}. Mend or delete that episode.")
        for number in (numbers := set(tasks := batch["task_index"].to_pylist())) - set(layout.tasks):
            raise ValueError(f"it refers to task {number}, and the list of tasks has no such number.")
        known = {number: self._number(layout.tasks[number]) for number in sorted(numbers)}
        rows["task"] = [known[number] for number in tasks]
        rows["subtask"] = [self._number(text) if text else UNLABELLED for text in self._subtasks(batch, rows)]
        return rows

    def _subtasks(self, batch: pa.RecordBatch, rows: NDArray[Any]) -> list[str | None]:
        found: list[str | None] = [None] * len(rows)
        if "subtask_index" in batch.schema.names:
            found = [self.layout.subtasks.get(number) for number in batch["subtask_index"].to_pylist()]
        if LANGUAGE in batch.schema.names:
            # Every frame lists all of its episode's notes. The latest subtask that has begun is in force.
            for first in np.unique(rows["episode"], return_index=True)[1]:
                notes = [note for note in batch[LANGUAGE][first].as_py() or [] if note["style"] == "subtask"]
                for note in sorted(notes, key=lambda note: note["timestamp"]):
                    begun = (rows["episode"] == rows["episode"][first]) & (rows["time"] >= note["timestamp"])
                    for i in np.flatnonzero(begun):
                        found[i] = note["content"]
        return found

    def _number(self, sentence: str) -> int:
        return self._numbers.setdefault(sentence, len(self._numbers))

    def _check_lengths(self, counts: NDArray[np.int64]) -> None:
        start = 0
        for i in np.argsort(self.ends):
            episode = self.episodes[i]
            if not episode.length == counts[i] == self.ends[i] - start:
                raise InputError(
                    f"Episode {episode.number} should be {episode.length} frames in a row, and "
                    f"{episode.data} has {counts[i]}{', scattered' if counts[i] == episode.length else ''}."
                )
            start = self.ends[i]
