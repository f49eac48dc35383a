"""Our own format: one folder with the weights, the tokenizer and everything else in pi05.json."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor

from pi05_mini.checkpoints.settings import typed
from pi05_mini.checkpoints.source import Source
from pi05_mini.errors import CheckpointError
from pi05_mini.files import Location, checksum, new_folder, reading, write_json
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.mapping import refuse_overwritten
from pi05_mini.model import Config
from pi05_mini.policy import Conventions, Policy

VERSION = 1
SETTINGS = "pi05.json"
WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Saved:
    """The contents of pi05.json."""

    format_version: int
    config: Config
    conventions: Conventions
    crc32c: dict[str, str] = field(default_factory=dict)  # by file name; the earliest saves have none
    notes: dict[str, Any] = field(default_factory=dict)


def save(policy: Policy, folder: Location, ours: Collection[str] = ()) -> None:
    """`ours` names entries that may already be in the folder."""
    with saving(folder, ours) as draft:
        write_tensors(draft / WEIGHTS, policy.model.state_dict())
        (draft / policy.tokenizer.filename).write_bytes(policy.tokenizer.to_bytes())
        checksums = {WEIGHTS: checksum(draft / WEIGHTS)}
        saved = Saved(VERSION, policy.model.config, policy.conventions, checksums, policy.notes)
        write_json(draft / SETTINGS, asdict(saved))


@contextmanager
def saving(folder: Location, ours: Collection[str] = ()) -> Iterator[Path]:
    try:
        with new_folder(folder, ours=ours) as draft:
            yield draft
    except (OSError, TypeError, SafetensorError) as error:
        raise CheckpointError(f"The policy cannot be saved to {folder}: {error}") from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    refuse_overwritten(tensors.values())
    path.touch()
    mode = path.stat().st_mode
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path)
    path.chmod(mode)  # safetensors ignores the umask
    refuse_overwritten(tensors.values())


def read_saved(source: Source) -> Saved:
    contents = source.json(SETTINGS)
    if (version := contents.get("format_version")) != VERSION:
        raise CheckpointError(
            f"{SETTINGS} has format_version {version!r}; this pi05_mini reads {VERSION}. Upgrade it."
        )
    saved = typed(contents, Saved, SETTINGS)
    rules = contents["conventions"]
    for kind, given in (
        (Config, contents["config"]),
        (Conventions, rules),
        (Normalizer, rules["state"] | rules["actions"]),
    ):
        if unknown := given.keys() - {known.name for known in fields(kind)}:
            raise CheckpointError(f"{SETTINGS} has the setting {min(unknown)}, which is not implemented.")
    return saved


def verify(source: Source) -> None:
    """A stopped copy or a bad disk can leave a file of the right length with the wrong numbers."""
    path = source.file(source.weights)
    expected = read_saved(source).crc32c.get(source.weights)
    if expected is None or not path.exists():
        return
    with reading(path):
        found = checksum(path)
    if found != expected:
        raise CheckpointError(
            f"{path} is damaged: its checksum is {found}, and it was saved with {expected}. Copy it again. "
            f"If you changed it on purpose, delete crc32c from {SETTINGS}."
        )
