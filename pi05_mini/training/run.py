"""A whole run: from the first step, or from where it was stopped, to a saved policy."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from pi05_mini.errors import CheckpointError
from pi05_mini.files import refuse_filled
from pi05_mini.policy import Policy
from pi05_mini.training.processes import from_first
from pi05_mini.training.trainer import Record, Trainer

SAVE_EVERY = 30  # seconds, and as many for each second that saving takes: at full size it writes gigabytes
SMALL = 10_000_000  # parameters; below this, one operation is too brief to share among cores


def progress_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished") / "progress.safetensors"


@contextmanager
def workplace(out: Path, identity: str) -> Iterator[Path]:
    """Claim `out`, and yield the file beside it that holds the run's progress until it is finished."""
    refuse_filled(out)
    folder = progress_file(out).parent
    claim = folder / "run.json"
    if (
        folder.exists()
        and not claim.exists()
        and {file.name for file in folder.iterdir()} - {"lock", "run.draft"}
    ):
        raise CheckpointError(
            f"{folder} is in the way, and is not a run's. Choose another name than {out.name}."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise CheckpointError(f"Another run is training into {out} right now.") from None
    with lock:
        if not claim.exists():
            claim.with_suffix(".draft").write_text(identity, encoding="utf-8")
            claim.with_suffix(".draft").replace(claim)
        elif claim.read_text(encoding="utf-8") != identity:
            raise CheckpointError(
                f"{folder} holds an unfinished run with other settings (see its run.json). "
                "Repeat that run's command to finish it, or choose a new folder."
            )
        yield progress_file(out)
    shutil.rmtree(folder)


def steps(trainer: Trainer, until: int | None = None) -> Iterator[Record]:
    """Train up to a step, by default the last, and yield each step's losses."""
    cores = torch.get_num_threads()
    # A small model's two parts each get a thread of their own. Their sum is the same in either order.
    split = trainer.gradient.is_cpu and len(trainer.gradient) < SMALL and cores >= trainer.settings.parts == 2
    with ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        try:
            torch.set_num_threads(1 if split else cores)
            while len(trainer.history) < (until or trainer.settings.steps):
                yield trainer.step(pool.map if split else map)
        finally:
            torch.set_num_threads(cores)


def run(
    policy: Policy,
    trainer: Trainer,
    out: str | PathLike[str],
    watch: Callable[[list[Record]], None] | None = None,
    finish: Callable[[], None] | None = None,
) -> None:
    """Train the policy's model and save the policy to `out`. Run it again after a stop, and it carries on.

    `policy.notes` must describe the run, since that is how an unfinished one is recognised. After each step
    `watch` gets the history, and may add measurements of its own to the last record. `finish` may change the
    model just before it is saved. Of several processes, only the first writes anything.
    """
    out, first = Path(out).expanduser().resolve(), trainer.rank == 0
    identity = json.dumps(policy.notes, indent=2)
    with workplace(out, identity) if first else nullcontext(progress_file(out)) as progress:
        if from_first(progress.exists()):
            if not progress.exists():
                raise CheckpointError(f"To carry on, every machine needs {progress}. Copy it to this one.")
            trainer.resume(progress)
        if from_first(len(trainer.history)) != len(trainer.history):
            raise CheckpointError(f"{progress} differs from the first machine's. Copy that one here.")
        due = time.monotonic() + SAVE_EVERY
        with tqdm(
            total=trainer.settings.steps, initial=len(trainer.history), unit="step", disable=not first or None
        ) as bar:
            for record in steps(trainer):
                bar.set_postfix(record, refresh=False)
                bar.update()
                if watch:
                    watch(trainer.history)
                if first and (start := time.monotonic()) > due:
                    trainer.save(progress)
                    due = start + SAVE_EVERY * max(1, time.monotonic() - start)
        if first:
            trainer.save(progress)
            if finish:
                finish()
            policy.notes["curve"] = curve(trainer.history)
            policy.save(out)


def curve(history: list[Record], points: int = 50) -> list[Record]:
    """The history thinned out: each point is the mean over the stretch of steps that it ends."""
    stride, thinned = max(1, len(history) // points), []
    for start in range(0, len(history), stride):
        stretch = history[start : start + stride]
        names = dict.fromkeys(name for record in stretch for name in record)
        values = {name: [record[name] for record in stretch if name in record] for name in names}
        thinned.append(
            {"step": start + len(stretch)} | {k: round(sum(v) / len(v), 4) for k, v in values.items()}
        )
    return thinned
