"""One picture from anywhere in a dataset, in a video or in a parquet file. Safe to call from threads."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import huggingface_hub
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from av.video.reformatter import VideoReformatter
from filelock import FileLock
from numpy.typing import NDArray
from PIL import Image

from pi05_mini.datasets.layout import opening
from pi05_mini.errors import InputError
from pi05_mini.files import reading, replacing
from pi05_mini.inputs.images import rgb

OPEN_VIDEOS = 24  # opening a long video costs far more than decoding a frame of it
BLOCK = 2**15
SLACK = 1e-5  # seconds, for rounding


def frame_times(path: Path) -> NDArray[np.float64]:
    """When each frame of a video is shown, in seconds. This reads the file through, and decodes nothing."""
    with opening(path):
        try:
            with _open(path) as container:
                stream = container.streams.video[0]
                packets = (
                    p for p in container.demux(stream) if p.size and not (p.is_discard or p.is_corrupt)
                )
                ticks = np.fromiter((packet.pts for packet in packets), np.int64)
                return np.sort(ticks).astype(np.float64) * float(stream.time_base)
        except (av.FFmpegError, IndexError) as error:
            raise InputError(f"{path} cannot be decoded: {error}") from error


def _open(path: Path) -> Any:
    """With the format named, a playlist that poses as a video cannot lead to other files."""
    return av.open(str(path.absolute()), format="mp4")


def sampled_digest(path: Path) -> str:
    """Tells files apart without reading them through: by size, four blocks, and the index at the end."""
    with opening(path), path.open("rb") as file:
        size = path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        for start in [size * quarter // 4 for quarter in range(4)] + [max(0, size - BLOCK)]:
            file.seek(start)
            digest.update(file.read(BLOCK))
    return digest.hexdigest()


class Videos:
    def __init__(self) -> None:
        self.idle: list[tuple[Path, Any, VideoReformatter]] = []  # the longest unused first
        self.lock = threading.Lock()

    def frame(self, path: Path, second: float) -> NDArray[np.uint8]:
        try:
            with self._borrow(path) as (container, converter):
                stream = container.streams.video[0]
                # Seeking goes by the order of decoding, and may overshoot where frames are reordered.
                for lead in (-SLACK, 1.0):
                    container.seek(int((second - lead) / stream.time_base), stream=stream)
                    frame = next((f for f in container.decode(stream) if f.time > second - SLACK), None)
                    if frame is not None and frame.time <= second + SLACK:
                        return np.array(converter.reformat(frame, format="rgb24").to_ndarray(), np.uint8)
        except (av.FFmpegError, IndexError, ArithmeticError) as error:
            raise InputError(f"{path} cannot be decoded: {error}") from error
        raise InputError(f"{path} cannot be decoded at {second:.3f} s.")

    @contextmanager
    def _borrow(self, path: Path) -> Iterator[tuple[Any, VideoReformatter]]:
        with self.lock:
            found = next((i for i, entry in enumerate(self.idle) if entry[0] == path), None)
            entry = None if found is None else self.idle.pop(found)
        if entry is None:
            entry = (path, _open(path), VideoReformatter())
            entry[1].streams.video[0].thread_count = 1  # threads speed up playing, and slow down seeking
        yield entry[1:]
        with self.lock:
            self.idle.append(entry)
            if len(self.idle) > OPEN_VIDEOS:
                self.idle.pop(0)[1].close()


def stored_picture(path: Path, camera: str, row: int) -> NDArray[np.uint8]:
    with reading(f"The picture {camera} in row {row} of {path}", InputError):
        with pa.OSFile(str(_unpacked(path, camera))) as file:
            contents = pa.ipc.open_file(file).get_batch(row)[0][0]["bytes"].as_py()
        with Image.open(io.BytesIO(contents), formats=("PNG", "JPEG", "WEBP")) as image:
            return rgb(image)


def _unpacked(path: Path, camera: str) -> Path:
    """Parquet gives up its rows by the hundred. So each column of pictures is copied once, row by row."""
    status = path.stat()
    name = _cache_name(path, camera, status.st_size, status.st_mtime_ns)
    copy = huggingface_hub.cached_assets_path("pi05_mini", "pictures") / name
    if not copy.exists():
        with FileLock(copy.with_suffix(".lock")):
            if not copy.exists():
                with (
                    replacing(copy) as draft,
                    pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file,
                    pa.ipc.new_file(str(draft), pa.schema([file.schema_arrow.field(camera)])) as out,
                ):
                    for batch in file.iter_batches(1, columns=[camera], use_threads=False):
                        out.write_batch(batch)
    return copy


@lru_cache(4096)
def _cache_name(path: Path, camera: str, *version: int) -> str:
    """From the file's contents and not its place, so that a dataset which moves is not copied again."""
    with opening(path):
        index = _sizes_of_columns(pq.read_metadata(path))
    return hashlib.sha256(f"{sampled_digest(path)} {index} {camera}".encode()).hexdigest()


def _sizes_of_columns(metadata: pq.FileMetaData) -> list[int]:
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    return [group.column(i).total_compressed_size for group in groups for i in range(group.num_columns)]
