"""Find a checkpoint's files, in a folder or on the Hugging Face Hub, and read the small ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import huggingface_hub

from pi05_mini.errors import CheckpointError, InputError
from pi05_mini.files import Location, asking_hub, is_hub_name, leads_outside, read_json

KITCHEN = Path(__file__).parent.parent / "kitchen" / "weights"
TOKENIZERS = ("tokenizer.json", "tokenizer.model", "paligemma_tokenizer.model", "tokenizer/tokenizer.json")
JAX_MARKS = ("_CHECKPOINT_METADATA", "_METADATA", "params/_METADATA")
SMALL_FILES = (
    *("pi05.json", "config.json", "train_config.json", "processor_config.json", "adapter_config.json"),
    *("policy_*.json", "policy_*.safetensors", "norm_stats.json", "assets/*/norm_stats.json"),
    *("model.safetensors.index.json", *TOKENIZERS, *JAX_MARKS),
)


@dataclass(frozen=True)
class Source:
    folder: Path  # for a hub name, its snapshot in the cache, which is named after the commit
    repo: str | None = None
    config: str = "config.json"
    weights: str = "model.safetensors"

    def file(self, name: str) -> Path:
        """A file that one of the checkpoint's own files names. It may not lie outside the folder."""
        if leads_outside(name):
            raise CheckpointError(f"The checkpoint refers to {name}, which is outside its folder.")
        return self.folder / name

    def json(self, name: str) -> dict[str, Any]:
        """The contents of a JSON file, or nothing if the checkpoint lacks it."""
        return read_json(self.file(name)) if self.file(name).exists() else {}

    def download(self, names: Sequence[str]) -> None:
        """Fetch more files, from the same commit as the rest."""
        if self.repo and not all(self.file(name).exists() for name in names):
            _snapshot(self.repo, self.folder.name, names)


def locate(source: Location, revision: str | None = None) -> Source:
    """Resolve "kitchen", a path or a hub name. From the hub this fetches everything but the weights."""
    if not isinstance(source, str | PathLike) or source == "":
        raise InputError(f'A checkpoint is "kitchen", a folder or a hub name, not {source!r}.')
    path = KITCHEN if source == "kitchen" else Path(source).expanduser()
    if not path.exists():
        if is_hub_name(source):
            return Source(_snapshot(str(source), revision, SMALL_FILES), str(source))
        if str(source).startswith("gs://"):
            raise jax_error(source)
        raise CheckpointError(
            f'There is no folder {path}. Give "kitchen", a folder, or a hub name (owner/name).'
        )
    if revision is not None:
        raise InputError(f"A revision applies to hub names, and {source} is on this computer.")
    if path.is_dir():
        inner = path / "pretrained_model"  # LeRobot's trainer keeps the optimiser's state beside it
        return Source(inner if inner.is_dir() else path)
    if path.suffix.lower() == ".safetensors":
        return Source(path.parent, weights=path.name)
    if path.suffix.lower() == ".json":
        return Source(path.parent, config=path.name)
    raise CheckpointError(
        f"{path} is not a checkpoint. Give a folder with model.safetensors; pickled weights are never opened."
    )


def jax_error(source: Location) -> CheckpointError:
    return CheckpointError(
        f"{source} is a JAX checkpoint. Convert it with openpi's examples/convert_jax_model_to_pytorch.py, "
        "and copy its assets folder, which holds the statistics, into the result."
    )


def _snapshot(repo: str, revision: str | None, patterns: Sequence[str]) -> Path:
    with asking_hub(repo):
        return Path(
            str(huggingface_hub.snapshot_download(repo, revision=revision, allow_patterns=[*patterns]))
        )


def require(settings: dict[str, Any], **implemented: Any) -> None:
    """Refuse a setting that would change the model's output and that we do not implement."""
    for name, value in implemented.items():
        if settings.get(name) not in (None, value):
            raise CheckpointError(f"The setting {name} is {settings[name]!r}; only {value!r} is implemented.")
