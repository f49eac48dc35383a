"""Read files so that a fault names its cause, and write them whole or not at all."""

import json
import re
import shutil
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import google_crc32c
from filelock import FileLock, Timeout

from pi05_mini.errors import CheckpointError, Error

MAX_JSON_BYTES = 64 * 2**20
DRAFT = ".pi05-draft"  # ends the name of whatever is being written
LOCK = "lock"
LITTER = ("lost+found", ".DS_Store", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini")  # in "empty" folders
BUGS = (AttributeError, TypeError, ImportError, NameError)  # never the fault of a network
WRONG_CALL = re.compile(r"\(\) (got|missing|takes) |incompatible (function|constructor) arguments")

Location = str | PathLike[str]


def leads_outside(name: str) -> bool:
    return bool(Path(name).anchor) or ".." in Path(name).parts


def is_hub_name(source: Location) -> bool:
    return isinstance(source, str) and bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source))


@contextmanager
def downloading(failure: str, fault: type[Error] = CheckpointError) -> Iterator[None]:
    """Report a network's failure in these words, followed by its reason."""
    try:
        yield
    except BUGS:
        raise
    except Exception as error:  # the client's network errors change class from version to version
        reason = " ".join(str(error).split())[:300]
        raise fault(f"{failure}: {reason}") from error


def asking_hub(repo: str, fault: type[Error] = CheckpointError) -> AbstractContextManager[None]:
    return downloading(f"{repo} is not a folder here, and the hub did not supply it", fault)


@contextmanager
def reading(what: object, fault: type[Error] = CheckpointError) -> Iterator[None]:
    """Blame the file for a field that is absent or of the wrong kind. A library's own failure passes."""
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:  # how readers report what they cannot read
        raise fault(f"{what} cannot be used: {error}") from error
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        if _is_library_failure(error):
            raise
        cause = f"lacks the field {error}." if isinstance(error, KeyError) else f"cannot be used: {error}"
        raise fault(f"{what} {cause}") from error


def _is_library_failure(error: Exception) -> bool:
    """Whether a library lacks a name, is called otherwise than we call it, or broke in its own code."""
    if isinstance(error, AttributeError):
        return not isinstance(error.obj, dict | list | str | int | float | None)  # what a file can hold
    if isinstance(error, TypeError) and WRONG_CALL.search(str(error)):
        return True
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    compiled = not frame.f_code.co_filename.endswith(".py")  # pyarrow reports an absent column from there
    return not compiled and package not in {__package__, *sys.stdlib_module_names}


def checksum(path: Path) -> str:
    """The file's CRC-32C in hexadecimal. It finds damage, not forgery, as fast as a disk can read."""
    crc = google_crc32c.Checksum()
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            crc.update(block)
    return crc.digest().hex()


def read_json(path: Path, fault: type[Error] = CheckpointError) -> dict[str, Any]:
    with reading(path, fault):
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"it is larger than {MAX_JSON_BYTES >> 20} MiB.")
        contents = json.loads(path.read_bytes())
        if not isinstance(contents, dict):
            raise TypeError("it does not hold a JSON object.")
    return contents


def write_json(path: Path, contents: dict[str, Any], indent: int | None = 2) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(contents, indent=indent) + "\n", encoding="utf-8")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft, which takes the file's place if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + DRAFT)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def refuse_filled(folder: Path, fault: type[Error] = CheckpointError, ours: Collection[str] = ()) -> None:
    """A folder counts as empty with a system's litter in it, a draft, or the entries named in `ours`."""
    spared = {*LITTER, *ours, folder.name + DRAFT}
    if folder.exists() and (not folder.is_dir() or {entry.name for entry in folder.iterdir()} - spared):
        raise fault(f"{folder} already exists, and saving never overwrites. Choose a new or empty folder.")


@contextmanager
def new_folder(
    folder: Location, fault: type[Error] = CheckpointError, ours: Collection[str] = ()
) -> Iterator[Path]:
    """Yield a draft, whose contents become the folder's if all goes well.

    A new folder appears whole, by one rename. An empty one may be a mounted volume, or someone's current
    folder, so it stays and the files move into it. The JSON files that describe the rest go last.
    """
    target = Path(folder).expanduser().resolve()
    refuse_filled(target, fault, ours)
    inside = target.exists()
    scratch = (target if inside else target.parent) / (target.name + DRAFT)
    with claiming(scratch, fault(f"Another program is saving to {target} right now.")):
        draft = scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)  # left by a writer that was killed
        try:
            draft.mkdir()
            yield draft
            refuse_filled(target, fault, ours)  # it may have filled meanwhile
            if inside:
                for entry in sorted(draft.iterdir(), key=lambda entry: entry.suffix == ".json"):
                    entry.rename(target / entry.name)
            else:
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def claiming(folder: Path, busy: Error) -> Iterator[None]:
    """Have a working folder to oneself, or raise `busy`. It is removed afterwards if nothing is in it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise busy from None
    try:
        with lock:
            yield
    finally:
        if all(entry.name == LOCK for entry in folder.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)
