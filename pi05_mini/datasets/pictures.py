"""One picture from anywhere in a dataset, in a video or in a parquet file. Safe to call from threads."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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

from pi05_mini.errors import InputError
from pi05_mini.files import reading, replacing
from pi05_mini.inputs.images import rgb

OPEN_VIDEOS = 24  # opening a long video costs far more than decoding a frame of it


class Videos:
    def __init__(self, fps: float) -> None:
        self.slack = 0.5 / fps
        self.idle: list[tuple[Path, Any, VideoReformatter]] = []  # the longest unused first
        self.lock = threading.Lock()

    def frame(self, path: Path, second: float) -> NDArray[np.uint8]:
        try:
            with self._borrow(path) as (container, converter):
                stream = container.streams.video[0]
                # Seeking goes by the order of decoding, and may overshoot where frames are reordered.
                for lead in (-self.slack, 1.0):
                    container.seek(int((second - lead) / stream.time_base), stream=stream)
                    frame = next((f for f in container.decode(stream) if f.time > second - self.slack), None)
                    if frame is not None and frame.time <= second + self.slack:
                        return np.array(converter.reformat(frame, format="rgb24").to_ndarray(), np.uint8)
        except (av.FFmpegError, IndexError, ArithmeticError) as error:
            raise InputError(f"{path} cannot be decoded: {error}") from error
        raise InputError(
            f"{path} has no frame at {second:.3f} s. It is cut short, or out of step with the data."
        )

    @contextmanager
    def _borrow(self, path: Path) -> Iterator[tuple[Any, VideoReformatter]]:
        with self.lock:
            found = next((i for i, entry in enumerate(self.idle) if entry[0] == path), None)
            entry = None if found is None else self.idle.pop(found)
        if entry is None:
            # With the format named, a playlist that poses as a video cannot lead to other files.
            entry = (path, av.open(str(path.absolute()), format="mp4"), VideoReformatter())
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
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {camera}"
    copy = (
        huggingface_hub.cached_assets_path("pi05_mini", "pictures")
        / hashlib.sha256(identity.encode()).hexdigest()
    )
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
