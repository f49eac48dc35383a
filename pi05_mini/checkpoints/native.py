"""Our own format: one folder with the weights, the tokenizer and everything else in pi05.json."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor

from pi05_mini.checkpoints.source import Source
from pi05_mini.errors import CheckpointError
from pi05_mini.files import Location, new_folder, reading, write_json
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.policy import Conventions, Policy

VERSION = 1
SETTINGS = "pi05.json"


def save(policy: Policy, folder: Location) -> None:
    contents = {
        "format_version": VERSION,
        "config": asdict(policy.model.config),
        "conventions": asdict(policy.conventions),
        "notes": policy.notes,
    }
    with saving(folder) as draft:
        write_json(draft / SETTINGS, contents)
        (draft / policy.tokenizer.filename).write_bytes(policy.tokenizer.to_bytes())
        write_tensors(draft / "model.safetensors", policy.model.state_dict())


@contextmanager
def saving(folder: Location) -> Iterator[Path]:
    try:
        with new_folder(folder) as draft:
            yield draft
    except (OSError, TypeError, SafetensorError) as error:
        raise CheckpointError(f"The policy cannot be saved to {folder}: {error}") from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    path.touch()
    mode = path.stat().st_mode
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path)
    path.chmod(mode)  # safetensors ignores the umask


def settings(source: Source) -> dict[str, Any]:
    saved = source.json(SETTINGS)
    if (version := saved.get("format_version")) != VERSION:
        raise CheckpointError(
            f"{SETTINGS} has format_version {version!r}; this pi05_mini reads {VERSION}. Upgrade it."
        )
    return saved


def read_conventions(source: Source) -> Conventions:
    with reading(SETTINGS):
        saved = _tuples(settings(source)["conventions"])
        for key in ("state", "actions"):
            saved[key] = Normalizer(**_tuples(saved[key]))
        return Conventions(**saved)


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
