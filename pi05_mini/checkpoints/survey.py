"""Learn all that can be learnt of a checkpoint without its weights, and collect everything wrong with it.

`load` and `pi05-mini check` both go through here, so they cannot disagree.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pi05_mini.checkpoints import native, presets
from pi05_mini.checkpoints.description import Description, Feature, read_openpi, read_transformers
from pi05_mini.checkpoints.headers import Stored, match, read_headers
from pi05_mini.checkpoints.lerobot import read_lerobot
from pi05_mini.checkpoints.presets import PRESETS, Preset
from pi05_mini.checkpoints.sizes import Format, identify, read_sizes
from pi05_mini.checkpoints.source import Source
from pi05_mini.checkpoints.vocabulary import find_tokenizer
from pi05_mini.errors import CheckpointError, InputError
from pi05_mini.files import Location, reading
from pi05_mini.inputs.conventions import Conventions
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.inputs.tokenizer import Tokenizer
from pi05_mini.model import Config

READERS = {"lerobot": read_lerobot, "openpi": read_openpi, "transformers": read_transformers}


class Survey:
    """Whatever could not be found out stays None, and `problems` says why.

    With `other_robot`, the weights are to be trained on new data, and need no statistics or conventions.
    """

    def __init__(
        self,
        source: Source,
        preset: str | Preset | None = None,
        stats: Location | None = None,
        tokenizer: Location | None = None,
        other_robot: bool = False,
    ) -> None:
        self.source, self.other_robot = source, other_robot
        self.problems: list[str] = []
        self.format: Format | None = None
        self.config: Config | None = None
        self.description = Description()
        self.conventions: Conventions | None = None
        self.tokenizer: Tokenizer | None = None
        self.tensors: dict[str, Stored] | None = None
        self.notes: dict[str, Any] = {}

        chosen = presets.choose(preset, source.repo)
        with self._noting():
            self.format = identify(source)
            self.config = read_sizes(source, self.format)
        if self.format is None or self.config is None:
            return
        with self._noting():
            if self.format == "pi05_mini":
                self._native(chosen, stats)
            else:
                self.description = READERS[self.format](source)
                self._foreign(chosen, stats, self.config)
        with self._noting():
            self.tokenizer = find_tokenizer(source, self.config, tokenizer, self.description.tokenizer)
        if (dims := self.description.actions.dims or 0) > self.config.action_dim:
            self.problems.append(
                f"The actions have {dims} dimensions, and the model {self.config.action_dim}."
            )

    def count_tensors(self) -> None:
        if self.config is not None:
            with self._noting():
                self.tensors = match(read_headers(self.source), self.config, self.format == "pi05_mini")

    def raise_problems(self) -> None:
        if self.problems:
            raise CheckpointError("\n".join(self.problems))

    def report(self) -> dict[str, Any]:
        description, rules, config = self.description, self.conventions, self.config
        modes = (description.state.mode, description.actions.mode)
        details = ("state_in_prompt", "state_padding", "resize", "letterbox_fill", "relative", "max_tokens")
        tokenizer = f"{len(self.tokenizer)} tokens" if self.tokenizer else None
        return {
            "format": self.format,
            "trainer": description.trainer,
            "cameras": list(description.cameras),
            "state_dim": description.state.dims,
            "action_dim": description.actions.dims,
            "normalization": modes[0] if modes[0] == modes[1] else f"state {modes[0]}, actions {modes[1]}",
            "horizon": config and config.horizon,
            "play": description.play,
            **{name: getattr(rules, name, None) for name in (*details, "flow_steps")},
            "tokenizer": tokenizer or (None if self.problems else "PaliGemma's, fetched on loading"),
            "tensors": self.tensors and len(self.tensors),
            "stored_as": self.tensors and sorted({tensor.dtype for tensor in self.tensors.values()}),
            "problems": self.problems,
        }

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            with reading("The checkpoint"):
                yield
        except CheckpointError as error:
            if str(error) not in self.problems:
                self.problems.append(str(error))

    def _native(self, preset: Preset | None, stats: Location | None) -> None:
        if preset is not None:
            raise InputError("it records all its conventions, so it takes no preset.")
        rules, self.notes = (
            native.read_conventions(self.source),
            native.settings(self.source).get("notes", {}),
        )
        state, actions = (
            Feature(name, scale.mode, len(scale.centre), [Path(stats).expanduser()] if stats else [])
            for name, scale in (("state", rules.state), ("actions", rules.actions))
        )
        self.description = Description(state, actions, rules.cameras, play=rules.play)
        if stats is not None:
            rules = replace(rules, state=state.normalizer("openpi"), actions=actions.normalizer("openpi"))
        self.conventions = rules

    def _foreign(self, preset: Preset | None, stats: Location | None, config: Config) -> None:
        description = self.description
        if preset is not None:
            description.apply(preset)
            self.config = replace(config, horizon=preset.horizon or config.horizon)
            description.play = description.play and min(description.play, self.config.horizon)
            if not (preset.horizon or self.other_robot or self.source.json(self.source.config)):
                self.problems.append(
                    "With no config.json, the chunk's length is unknown. Pass a preset with a horizon."
                )
        elif self.format == "openpi":
            description.cameras = presets.OPENPI_CAMERAS
        so_far = len(self.problems)
        if description.trainer is None:
            self.problems.append(
                f"How it was trained is unknown. {description.doubt} Pass a preset: {', '.join(PRESETS)}."
            )
        scales: list[Normalizer] = []
        for feature in (description.state, description.actions):
            if stats is not None:
                feature.files = [Path(stats).expanduser()]
            with self._noting():
                scales.append(feature.normalizer(description.trainer or "openpi"))
                feature.dims = len(scales[-1].centre)
        if description.trainer is not None and len(scales) == 2:
            self.conventions = description.conventions(*scales)
        if self.other_robot:
            description.cameras = description.cameras or presets.OPENPI_CAMERAS
            del self.problems[so_far:]
