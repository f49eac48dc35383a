"""Our own format: one folder with the weights, the tokenizer and everything else in pi05.json."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import save_file

from pi05_mini.checkpoints.files import Location, Source, reading
from pi05_mini.errors import CheckpointError
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.policy import Conventions, Policy

VERSION = 1
SETTINGS = "pi05.json"


def save(policy: Policy, folder: Location) -> None:
    """Write beside the target and then rename, so that the folder appears whole or not at all."""
    target = Path(folder).expanduser().resolve()
    contents = {
        "format_version": VERSION,
        "config": asdict(policy.model.config),
        "conventions": asdict(policy.conventions),
        "notes": policy.notes,
    }
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise CheckpointError(f"{folder} already exists. Save to a new or empty folder.")
        text = json.dumps(contents, indent=2) + "\n"
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as scratch:
            draft = Path(scratch, "checkpoint")
            draft.mkdir()
            (draft / SETTINGS).write_text(text, encoding="utf-8")
            (draft / policy.tokenizer.filename).write_bytes(policy.tokenizer.to_bytes())
            weights = {name: tensor.contiguous() for name, tensor in policy.model.state_dict().items()}
            save_file(weights, draft / "model.safetensors")
            shutil.copymode(draft / SETTINGS, draft / "model.safetensors")  # safetensors ignores the umask
            draft.rename(target)  # fails if the target has filled meanwhile
    except (OSError, TypeError, SafetensorError) as error:
        raise CheckpointError(f"The policy cannot be saved to {folder}: {error}") from error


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
