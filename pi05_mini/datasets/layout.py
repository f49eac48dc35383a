"""What a LeRobot dataset's meta folder says: its columns, its sentences, and where each episode lies."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import numpy as np
import pyarrow.parquet as pq

from pi05_mini.errors import InputError
from pi05_mini.files import Location, asking_hub, is_hub_name, leads_outside, read_json, reading
from pi05_mini.inputs.conventions import IMAGE_PREFIX

VERSIONS = ("v2.0", "v2.1", "v3.0")
STATE, ACTION = ("observation.state", "state"), ("action", "actions")  # LeRobot's names, then openpi's
LANGUAGE, PICTURES = "language_persistent", ("video", "image")


class Episode(NamedTuple):
    number: int
    length: int
    data: Path
    videos: dict[str, tuple[Path, float]]  # camera -> its file, and the second at which the episode starts


def locate(source: Location, revision: str | None = None) -> Path:
    path = Path(source).expanduser()
    if not path.exists() and is_hub_name(source):
        with asking_hub(str(source), InputError):
            path = Path(
                str(huggingface_hub.snapshot_download(str(source), repo_type="dataset", revision=revision))
            )
    elif revision is not None:
        raise InputError(f"A revision applies to hub names, and {source} is on this computer.")
    if not (path / "meta/info.json").is_file():
        raise InputError(f"{source} is not a LeRobot dataset: there is no {path / 'meta/info.json'}.")
    return path


class Layout:
    def __init__(self, folder: Path) -> None:
        self.folder, self.info = folder, read_json(folder / "meta/info.json", InputError)
        with reading(folder / "meta/info.json", InputError):
            self.version, self.features = self.info["codebase_version"], self.info["features"]
            if self.version not in VERSIONS:
                raise ValueError(f"its version is {self.version!r}, and we read {', '.join(VERSIONS)}.")
            if self.info.get("storage_format") not in (None, "lerobot"):
                raise ValueError(f"it is stored as {self.info['storage_format']}, not in parquet files.")
            self.fps = float(self.info["fps"])
            if not 0 < self.fps <= 10_000:
                raise ValueError(f"it has {self.fps} frames a second.")
            self.state, self.action = self._column(STATE), self._column(ACTION)
            self.cameras = [name for name, feature in self.features.items() if _is_colour(feature)]
            for name in set(self.features) - set(self.cameras):
                if name.startswith(IMAGE_PREFIX) and (kind := self.features[name]["dtype"]) not in PICTURES:
                    np.dtype(str(kind))  # plain numbers, such as depth; a misspelt camera must not vanish
            self.videos = [name for name in self.cameras if self.features[name]["dtype"] == "video"]
            if not self.cameras:
                raise ValueError("it has no colour camera.")
        self.tasks = self._sentences("task")
        # LeRobot 0.4 numbered subtasks like tasks. Later versions have the LANGUAGE column instead.
        self.subtasks = self._sentences("subtask") if "subtask_index" in self.features else {}
        with reading(f"The list of episodes in {folder / 'meta'}", InputError):
            self.episodes = [self._episode(row) for row in self._table("episodes") if row["length"] != 0]
            if not 0 < len(self.episodes) == len({episode.number for episode in self.episodes}):
                raise ValueError("it is empty, or has an episode twice.")

    def names(self, column: str) -> list[str]:
        """What each number of the state or the action is called. With no usable names, its position."""
        [size], names = self.features[column]["shape"], self.features[column].get("names")
        if isinstance(names, dict):  # {"motors": [...]}
            names = [name for group in names.values() if isinstance(group, list) for name in group]
        return list(map(str, names if isinstance(names, list) and len(names) == size else range(size)))

    def _column(self, spellings: tuple[str, ...]) -> str:
        for name in spellings:
            if name in self.features:
                shape = self.features[name]["shape"]
                if len(shape) != 1 or type(shape[0]) is not int or not 1 <= shape[0] <= 1024:
                    raise ValueError(f"{name} must be a list of 1 to 1024 numbers, not of shape {shape}.")
                return name
        raise ValueError(f"it has no column {spellings[0]}, only {', '.join(self.features)}.")

    def _table(self, name: str) -> Iterator[dict[str, Any]]:
        """The rows of one of the tables, which were JSON lines before version 3."""
        meta = self.folder / "meta"
        if self.version != "v3.0":
            with (meta / f"{name}.jsonl").open(encoding="utf-8-sig") as lines:
                yield from (json.loads(line) for line in lines if line.strip())
            return
        for path in sorted(meta.glob(f"{name}/*/*.parquet")) or [meta / f"{name}.parquet"]:
            with pq.ParquetFile(path) as file:
                columns = [column for column in file.schema_arrow.names if not column.startswith("stats/")]
                yield from file.read(columns).to_pylist()

    def _sentences(self, kind: str) -> dict[int, str]:
        with reading(f"The list of {kind}s in {self.folder / 'meta'}", InputError):
            sentences: dict[int, str] = {}
            for row in self._table(f"{kind}s"):
                number, text = int(row[f"{kind}_index"]), row.get(kind, row.get("__index_level_0__"))
                if not isinstance(text, str) or sentences.setdefault(number, text) != text:
                    raise ValueError(f"{kind} {number} has no text, or two.")
            return sentences

    def _episode(self, row: dict[str, Any]) -> Episode:
        number = int(row["episode_index"])

        def file(template: str, owner: str, **fields: Any) -> Path:
            if self.version == "v3.0":
                fields |= {name: int(row[f"{owner}/{name}"]) for name in ("chunk_index", "file_index")}
            else:
                fields |= {"episode_index": number, "episode_chunk": number // self.info["chunks_size"]}
            if re.search("[{}]", re.sub(r"\{[a-z_]+(:0\dd)?\}", "", template)):
                raise ValueError(f"the path {template} is not a plain pattern.")
            if leads_outside(name := template.format(**fields)):
                raise ValueError(f"the path {name} leads outside the dataset.")
            if not (self.folder / name).is_file():
                raise ValueError(f"episode {number} needs {self.folder / name}, which is missing.")
            return self.folder / name

        videos = {
            camera: (
                file(self.info["video_path"], f"videos/{camera}", video_key=camera),
                float(row[f"videos/{camera}/from_timestamp"]) if self.version == "v3.0" else 0.0,
            )
            for camera in self.videos
        }
        return Episode(number, int(row["length"]), file(self.info["data_path"], "data"), videos)


def _is_colour(feature: dict[str, Any]) -> bool:
    details = feature.get("info") or feature.get("video_info") or {}
    depth = details.get("is_depth_map") or details.get("video.is_depth_map")
    return feature["dtype"] in PICTURES and not depth
