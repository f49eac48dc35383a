"""Download from a public Google Cloud Storage bucket, such as openpi's, over HTTPS and with no account."""

import base64
from collections.abc import Sequence
from contextlib import AbstractContextManager
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote

import huggingface_hub
import msgspec
from filelock import FileLock

from pi05_mini.checkpoints.settings import typed
from pi05_mini.errors import CheckpointError
from pi05_mini.files import checksum, downloading, leads_outside, read_json, write_json

ENDPOINT = "https://storage.googleapis.com"
LISTING = ".listing.json"  # kept, so that a checkpoint that has been downloaded needs no network


class Blob(msgspec.Struct):
    name: str
    size: str
    generation: str  # names this version of it, so that a resumed download never joins two
    crc32c: str


class Page(msgspec.Struct, rename="camel"):
    items: list[Blob] = []
    next_page_token: str | None = None


def is_address(source: object) -> bool:
    return isinstance(source, str) and source.startswith("gs://")


def download(address: str, patterns: Sequence[str]) -> Path:
    """The folder's copy in Hugging Face's cache, with at least the files that match a pattern."""
    bucket, _, prefix = address.removeprefix("gs://").partition("/")
    if not bucket or not prefix or leads_outside(f"{bucket}/{prefix}"):
        raise CheckpointError(f"{address} is not an address of the form gs://bucket/folder.")
    folder = huggingface_hub.cached_assets_path("pi05_mini", "gs") / bucket / prefix
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):  # the processes of one training run all ask at once
        listing = folder / LISTING
        if not listing.exists():
            write_json(listing, msgspec.to_builtins(Page(_list(bucket, prefix))))
        for blob in typed(read_json(listing), Page, listing).items:
            name = blob.name.removeprefix(f"{prefix}/")
            if leads_outside(name):
                raise CheckpointError(f"{address} lists {blob.name}, which is outside its folder.")
            if any(fnmatch(name, pattern) for pattern in patterns) and not _is_whole(folder / name, blob):
                try:
                    _fetch(bucket, blob, folder / name)
                except CheckpointError:
                    listing.unlink()  # it may be out of date
                    raise
    return folder


def download_file(address: str) -> Path:
    folder, _, name = address.rpartition("/")
    path = download(folder, [name]) / name
    if not path.is_file():
        raise CheckpointError(f"There is no file {address}.")
    return path


def _list(bucket: str, prefix: str) -> list[Blob]:
    address = f"gs://{bucket}/{prefix}"
    blobs = []
    query = {"prefix": f"{prefix}/"}
    while True:
        with _asking(address):
            url = f"{ENDPOINT}/storage/v1/b/{quote(bucket)}/o"
            response = huggingface_hub.get_session().get(url, params=query, timeout=30)
            response.raise_for_status()
            contents = response.json()
        page = typed(contents, Page, f"The listing of {address}")
        blobs += [blob for blob in page.items if not blob.name.endswith("/")]
        if not page.next_page_token:
            break
        query["pageToken"] = page.next_page_token
    if not blobs:
        raise CheckpointError(f"There is nothing at {address}.")
    return blobs


def _is_whole(path: Path, blob: Blob) -> bool:
    return path.exists() and path.stat().st_size == int(blob.size)


def _fetch(bucket: str, blob: Blob, path: Path) -> None:
    from huggingface_hub.file_download import http_get  # slow to import; it shows progress, and retries

    address = f"gs://{bucket}/{blob.name}"
    part = path.with_name(f"{path.name}.{quote(blob.generation, safe='')}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    with part.open("ab") as stream, _asking(address):
        if stream.tell() < int(blob.size):
            url = f"{ENDPOINT}/{quote(bucket)}/{quote(blob.name)}?generation={quote(blob.generation)}"
            size = int(blob.size)
            http_get(url, stream, resume_size=stream.tell(), expected_size=size, displayed_filename=blob.name)
    if checksum(part) != base64.b64decode(blob.crc32c).hex():
        part.unlink()
        raise CheckpointError(f"{address} arrived damaged. Try again.")
    part.replace(path)


def _asking(address: str) -> AbstractContextManager[None]:
    return downloading(
        f"{address} could not be downloaded (only public buckets can be read, and a download carries on "
        "from where it stopped)"
    )
