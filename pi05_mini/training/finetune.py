"""Teach a trained policy the demonstrations of a LeRobot dataset."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import torch

from pi05_mini.checkpoints import Survey, load_model, locate
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.vocabulary import paligemma_tokenizer
from pi05_mini.checkpoints.weights import Device, is_large, placement
from pi05_mini.datasets import Dataset
from pi05_mini.errors import InputError
from pi05_mini.files import Location
from pi05_mini.inputs.conventions import Conventions
from pi05_mini.inputs.images import Resize
from pi05_mini.inputs.prompt import check_prompt
from pi05_mini.policy import Observation, Policy
from pi05_mini.training import compatibility, modes, run
from pi05_mini.training.feed import Feed
from pi05_mini.training.modes import Mode
from pi05_mini.training.trainer import Record, Settings, Trainer

# What is left open follows the model's size. The large rates are LeRobot's, and four times that for LoRA.
SMALL: dict[str, Any] = {"mode": "full", "steps": 1200, "batch": 64, "micro_batch": 32}
LARGE: dict[str, Any] = {"mode": "lora", "steps": 10_000, "batch": 32, "micro_batch": 4}
SMALL_RATE, LARGE_RATES = 2e-3, {"expert": 2.5e-5, "lora": 1e-4, "full": 2.5e-5}


@dataclass(frozen=True)
class Options:
    """docs/finetuning.md explains each. None leaves the choice to the checkpoint and its size."""

    mode: Mode | None = None
    cameras: Mapping[str, str] = field(default_factory=dict)  # the dataset's name -> the checkpoint's
    stats: Literal["data", "checkpoint"] = "data"
    relative: Sequence[str | int] | None = None
    horizon: int | None = None
    play: int | None = None
    resize: Resize | None = None
    subtasks: bool = True  # use the labels, if there are any
    steps: int | None = None
    batch: int | None = None
    micro_batch: int | None = None
    rate: float | None = None
    rank: int = 16
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "horizon": 1000,
            "play": 1000,
            "steps": 10**8,
            "batch": 2**16,
            "micro_batch": 2**16,
            "rank": 1024,
        }
        for name, most in limits.items():
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, int) and 1 <= value <= most
            ):
                raise InputError(f"The {name} must be a whole number from 1 to {most:,}, not {value!r}.")
        for name, choices in (("mode", (None, *get_args(Mode))), ("stats", ("data", "checkpoint"))):
            if getattr(self, name) not in choices:
                raise InputError(
                    f"The {name} is one of {', '.join(filter(None, choices))}, not {getattr(self, name)!r}."
                )
        if self.rate is not None and not 0 < self.rate < 1:
            raise InputError(f"The rate must lie between 0 and 1, not {self.rate}.")

    def completed(self, large: bool) -> Any:
        chosen = {name: getattr(self, name) or value for name, value in (LARGE if large else SMALL).items()}
        return replace(
            self, **chosen, rate=self.rate or (LARGE_RATES[chosen["mode"]] if large else SMALL_RATE)
        )


class Finetune:
    """Making one checks the data against the checkpoint, and reads no weights. `begin` or `run` does."""

    def __init__(
        self,
        source: Location,
        dataset: Dataset,
        options: Options = Options(),
        *,
        tokenizer: Location | None = None,
        preset: str | None = None,
        revision: str | None = None,
    ) -> None:
        survey = Survey(
            locate(source, revision), preset, None, tokenizer, other_robot=options.stats == "data"
        )
        if not survey.source.repo:
            survey.count_tensors()
        survey.raise_problems()
        assert survey.config
        self.source, self.survey, self.dataset = source, survey, dataset
        self.config = replace(survey.config, horizon=options.horizon or survey.config.horizon)
        self.large = is_large(self.config)
        self.options = options = options.completed(self.large)
        # The frozen backbone of expert mode cannot learn to plan, so there the chunks follow the task.
        self.subtasks = bool(options.subtasks and dataset.labelled and options.mode != "expert")
        self.cameras = compatibility.match_cameras(dataset, survey.description.cameras, options.cameras)
        self.warnings = [
            f"The dataset's camera {compatibility.short(name)} is not used."
            for name in dataset.cameras
            if name not in self.cameras
        ]
        if (dims := len(dataset.names["action"])) > self.config.action_dim:
            raise InputError(
                f"The data's actions have {dims} numbers, and {self.config.action_dim} fit the model."
            )
        self.policy = Policy(
            skeleton(self.config), survey.tokenizer or paligemma_tokenizer(), self._conventions()
        )
        self._check_sentences()
        whole, rest = divmod(options.batch, options.micro_batch)
        sizes = [options.micro_batch] * whole + [rest] * bool(rest)
        self.feed = Feed(self.policy, dataset, list(self.cameras), sizes, self.subtasks, options.seed)
        self.feed.observe([0, len(dataset) - 1])  # the pictures can be decoded, up to the last

    def _conventions(self) -> Conventions:
        dataset, options, known, horizon = (
            self.dataset,
            self.options,
            self.survey.conventions,
            self.config.horizon,
        )
        alike, notes = compatibility.mismatches(dataset, known, horizon) if known else (False, [])
        relative = known.relative if known and alike else ()
        if options.relative is not None:
            relative = compatibility.dimensions(dataset, options.relative)
        self.warnings += notes + compatibility.already_relative(dataset, relative)
        state = compatibility.quantiles(dataset, "state", (), horizon, self.warnings)
        actions = compatibility.quantiles(dataset, "action", relative, horizon, self.warnings)
        if options.stats == "checkpoint":
            if not (known and alike and relative == known.relative):
                reason = " ".join(notes) if not alike else "They are for other relative dimensions."
                raise InputError(f"The checkpoint's statistics do not fit. {reason} Use the data's.")
            state, actions = known.state, known.actions
        elif self.survey.format != "pi05_mini":
            # Other trainers' weights move to LeRobot's present conventions, so that they can be exported.
            known = Conventions(("",), state, actions, resize="torch", planner="experimental")
        assert known
        play = options.play or (
            self.survey.description.play if options.stats == "checkpoint" and not options.horizon else None
        )
        if (play or 0) > horizon:
            raise InputError(f"A chunk has {horizon} actions, so {play} cannot be played from it.")
        return replace(
            known,
            cameras=tuple(
                slot if compatibility.short(slot) == compatibility.short(name) else name
                for name, slot in self.cameras.items()
            ),
            aliases={
                name: slot for name, slot in self.cameras.items() if name != slot == compatibility.short(name)
            },
            state=state,
            actions=actions,
            relative=relative,
            resize=options.resize or known.resize,
            play=play or max(1, horizon // 2),
            planner="trained" if self.subtasks else known.planner,
        )

    def _check_sentences(self) -> None:
        """No prompt may overflow, hours into the run. The state with the most digits is the worst case."""
        policy, dataset = self.policy, self.dataset
        worst = policy.conventions.state.restore(torch.full((1, policy.state_dim), 0.5))
        observation = Observation(torch.empty(1, 0), torch.empty(1, 0), worst)
        used = range(len(dataset.sentences)) if self.subtasks else np.unique(dataset.rows["task"])
        for text in (dataset.sentences[i] for i in used):
            try:
                check_prompt(text)
                for cue in ("Action", "Subtask")[: 1 + self.subtasks]:
                    policy.tokenize(policy.prompts(observation, [text], cue))  # type: ignore[arg-type]
            except InputError as error:
                raise InputError(f"The dataset's sentence {text[:80]!r} cannot be used. {error}") from error

    def summary(self) -> dict[str, str]:
        dataset, options, rules, horizon = (
            self.dataset,
            self.options,
            self.policy.conventions,
            self.config.horizon,
        )
        names, labels = dataset.names, f"on {dataset.labelled / len(dataset):.0%} of the frames"
        return {
            "data": f"{len(dataset.episodes):,} episodes, {len(dataset):,} frames at {dataset.fps:g} Hz",
            "cameras": ", ".join(
                f"{compatibility.short(a)} as {compatibility.short(b)}" for a, b in self.cameras.items()
            ),
            "state": ", ".join(names["state"]),
            "actions": ", ".join(
                name + " (relative)" * (i in rules.relative) for i, name in enumerate(names["action"])
            ),
            "statistics": f"the {options.stats}'s",
            "chunk": f"{horizon} actions ({horizon / dataset.fps:.2g} s), of which {rules.play} are played",
            "subtasks": labels + ", not used" * (not self.subtasks) if dataset.labelled else "none",
            "training": f"{options.mode}, {options.steps:,} steps of {options.batch}, rate {options.rate:g}",
        }

    def notes(self) -> dict[str, Any]:
        """The run as the saved policy records it."""
        dataset = self.dataset
        record = asdict(self.options) | {"source": str(self.source), "subtasks": self.subtasks}
        record |= {
            "data": dataset.source,
            "fingerprint": dataset.fingerprint,
            "fps": dataset.fps,
            "names": dataset.names,
        }
        kept = {name: value for name, value in self.survey.notes.items() if name == "kitchen"}
        return json.loads(json.dumps(kept | {"finetune": record}))

    def begin(self, device: Device = None) -> tuple[Policy, Trainer]:
        """The policy with its weights, and the trainer that will teach it."""
        options, policy, source = self.options, self.policy, self.survey.source
        device, dtype = placement(device, None, self.large)
        if dtype == torch.float16 and options.mode != "expert":
            dtype = torch.float32  # gradients would underflow on their way through the backbone
        weights = partial(
            load_model, self.source, revision=source.folder.name if source.repo else None, fast=False
        )
        policy.model = weights(device, dtype)
        policy.model.config = self.config
        exact = None if dtype == torch.float32 else weights("cpu", torch.float32)  # mapped, not read
        modes.prepare(policy.model, options.mode, options.rank, options.seed, self.large, exact)
        settings = Settings(
            options.steps,
            options.rate,
            parts=len(self.feed.sizes),
            bfloat16=dtype == torch.bfloat16,
            seed=options.seed,
            **({} if self.large else {"optimizer": "muon", "near_noise": 0.5, "cooldown": 0.8}),  # type: ignore[arg-type]
        )
        policy.notes = self.notes()
        return policy, Trainer(policy.model, self.feed, settings)

    def run(
        self, out: Location, device: Device = None, watch: Callable[[list[Record]], None] | None = None
    ) -> Policy:
        """Train, or carry on after a stop, and save a complete checkpoint."""
        policy, trainer = self.begin(device)

        def finish() -> None:
            trainer.optimizers.clear()  # merging needs the room
            modes.finish(policy.model)

        run.run(policy, trainer, out, watch, finish)
        return policy
