"""The folders of a run, and the rule that no run ever carries on from another's work."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from pi05_mini.errors import CheckpointError
from pi05_mini.files import DRAFT, LOCK, Location, claiming, read_json, refuse_filled, write_json

CLAIM, PROGRESS = "run.json", "progress.safetensors"


@dataclass(frozen=True)
class Workplace:
    """A new `out` appears only when it is complete, so the run's own folders lie beside it: `out.unfinished`.

    One that exists may be a mounted volume, and the only place that lasts. They lie inside: `out/unfinished`.
    """

    out: Path
    inside: bool

    @classmethod
    def of(cls, out: Location) -> "Workplace":
        out = Path(out).expanduser().resolve()
        begun_beside = (out.parent / f"{out.name}.unfinished" / CLAIM).exists()
        return cls(out, inside=out.exists() and not begun_beside)

    def folder(self, name: str) -> Path:
        return self.out / name if self.inside else self.out.with_name(f"{self.out.name}.{name}")

    @property
    def unfinished(self) -> Path:
        return self.folder("unfinished")

    @property
    def progress(self) -> Path:
        return self.unfinished / PROGRESS

    def kept(self, step: int) -> Path:
        return self.folder("checkpoints") / f"step-{step:06}"

    def ours(self) -> list[str]:
        """The entries of `out` that do not count as filling it."""
        return [
            "unfinished",
            "checkpoints",
            "tensorboard",
            *(path.name for path in self.out.glob("diverged-*")),
        ]

    def refuse_filled(self) -> None:
        begun = (self.unfinished / CLAIM).exists()
        refuse_filled(self.out, ours=[name for name in self.ours() if begun or name != "checkpoints"])

    @contextmanager
    def claimed(self, identity: dict[str, Any], keeps: bool) -> Iterator[None]:
        """Claim the folders for the run that `identity` describes. Its progress goes once it has finished."""
        self.refuse_filled()
        folder, claim = self.unfinished, self.unfinished / CLAIM
        if folder.exists() and not claim.exists():
            strangers = {entry.name for entry in folder.iterdir()} - {LOCK, CLAIM + DRAFT}
            if strangers:
                raise CheckpointError(f"{folder} is in the way, and is not a run's. Choose another folder.")
        with claiming(folder, CheckpointError(f"Another run is training into {self.out} right now.")):
            if self.progress.exists():
                self._refuse_another_run(identity)
            else:
                if keeps or self.inside:
                    refuse_filled(self.folder("checkpoints"))
                write_json(claim, identity)
            yield
            self._clear()

    def set_aside(self) -> Path:
        """Keep what a failed run made, out of the way of the next try."""
        aside = next(path for n in count(1) if not (path := self.folder(f"diverged-{n}")).exists())
        aside.mkdir()
        for entry in [*self.unfinished.iterdir(), self.folder("checkpoints"), self.folder("tensorboard")]:
            if entry.name != LOCK and entry.exists():
                shutil.move(entry, aside)
        return aside

    def _clear(self) -> None:
        for entry in sorted(self.unfinished.iterdir(), key=lambda entry: entry.name == CLAIM):
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != LOCK:
                entry.unlink()

    def _refuse_another_run(self, identity: dict[str, Any]) -> None:
        advice = f"To start anew, choose another folder or remove {self.unfinished}."
        try:
            before = _flat(read_json(self.unfinished / CLAIM))
        except CheckpointError as error:
            raise CheckpointError(f"{error} {advice}") from error
        now = _flat(identity)
        shared = [name for name in now if name in before]
        changes = [_change(name, before[name], now[name]) for name in shared if before[name] != now[name]]
        if before.keys().isdisjoint(name for name in now if "." in name) and before != now:
            changes.append("it is of another kind")
        if changes:
            raise CheckpointError(
                f"{self.unfinished} holds an unfinished run with other settings: {'; '.join(changes)}. "
                f"To finish that run, put them back as they were. {advice}"
            )


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= _flat(value, f"{name}.") if isinstance(value, dict) and not prefix else {prefix + name: value}
    return flat


def _change(name: str, before: Any, now: Any) -> str:
    label = name.rpartition(".")[2].replace("_", " ")
    if name.startswith("digests.") or label == "fingerprint":
        return f"other {label.replace('fingerprint', 'data')}"
    return f"{label} was {str(before)[:80]}, and is now {str(now)[:80]}"
