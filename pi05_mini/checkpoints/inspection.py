"""Learn all that can be learnt of a checkpoint before its weights are loaded, and collect all that is wrong.

`load` and `pi05-mini check` both go through here, so they cannot disagree.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pi05_mini.checkpoints import native, presets, unrecorded
from pi05_mini.checkpoints.description import Description, Feature, read_openpi, read_transformers
from pi05_mini.checkpoints.headers import by_released_name, match, read_headers, skeleton
from pi05_mini.checkpoints.lerobot import read_lerobot
from pi05_mini.checkpoints.names import EMBEDDING
from pi05_mini.checkpoints.presets import OPENPI_CAMERAS, PRESETS, Preset
from pi05_mini.checkpoints.sizes import Format, identify, read_sizes
from pi05_mini.checkpoints.source import ADAPTER_CONFIG, Source
from pi05_mini.checkpoints.statistics import find_statistics
from pi05_mini.checkpoints.vocabulary import find_tokenizer
from pi05_mini.checkpoints.weights import Weights
from pi05_mini.errors import CheckpointError, InputError
from pi05_mini.files import Location
from pi05_mini.inputs.conventions import Conventions
from pi05_mini.inputs.tokenizer import Tokenizer
from pi05_mini.model import Config

READERS = {
    "lerobot": read_lerobot,
    "transformers": read_transformers,
    "openpi": read_openpi,
    "orbax": read_openpi,
}


@dataclass
class Inspection:
    """Whatever could not be found out is None, and `problems` says why."""

    source: Source
    format: Format | None = None
    config: Config | None = None
    description: Description = field(default_factory=Description)
    conventions: Conventions | None = None
    tokenizer: Tokenizer | None = None  # with no problems, None means PaliGemma's
    weights: Weights | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def raise_problems(self) -> None:
        if self.problems:
            raise CheckpointError("\n".join(self.problems))

    def report(self) -> dict[str, Any]:
        description, weights = self.description, self.weights
        state, actions = description.state, description.actions
        same_mode = state.mode == actions.mode
        details = ("state_in_prompt", "state_padding", "resize", "letterbox_fill", "relative", "max_tokens")
        tokenizer = f"{len(self.tokenizer)} tokens" if self.tokenizer else None
        counted = weights if weights and weights.stored_as else None  # an Orbax folder has to be downloaded
        return {
            "format": self.format,
            "trainer": description.trainer,
            "cameras": list(description.cameras),
            "state_dim": state.dims,
            "action_dim": actions.dims,
            "normalization": state.mode if same_mode else f"state {state.mode}, actions {actions.mode}",
            "horizon": self.config and self.config.horizon,
            "play": description.play,
            **{
                name: getattr(self.conventions, name, None)
                for name in (*details, "flow_steps", "wording", "planner")
            },
            "tokenizer": tokenizer or (None if self.problems else "PaliGemma's, fetched on loading"),
            "tensors": counted and len(skeleton(counted.config).state_dict()),
            "stored_as": counted and sorted(counted.stored_as),
            "problems": self.problems,
        }


def inspect(
    source: Source,
    preset: str | Preset | None = None,
    stats: Location | None = None,
    tokenizer: Location | None = None,
    *,
    other_robot: bool = False,
    download: bool = False,
) -> Inspection:
    """With `other_robot`, the weights are to be trained on new data, and need no statistics or conventions.

    Weights that are not on this computer yet are fetched only with `download`.
    """
    found = Inspection(source)
    chosen = presets.choose(preset, source.name)
    with _noting(found.problems):
        found.format = identify(source)
        found.config = read_sizes(source, found.format)
    if found.format is None or found.config is None:
        return found

    weight_problems: list[str] = []
    with _noting(weight_problems):
        found.weights = find_weights(source, found.format, found.config, download)
        found.config = found.weights.config
    if chosen and chosen.horizon:
        found.config = replace(found.config, horizon=chosen.horizon)

    with _noting(found.problems):
        statistics = None if stats is None else find_statistics(source, stats)
        if found.format == "pi05_mini":
            _read_ours(found, chosen, statistics)
        else:
            found.description = READERS[found.format](source)
            doubts = _complete(found, chosen, statistics, found.config.horizon)
            if other_robot:
                found.description.cameras = found.description.cameras or OPENPI_CAMERAS
            else:
                found.problems += doubts
    with _noting(found.problems):
        found.tokenizer = find_tokenizer(source, found.config, tokenizer, found.description.tokenizer)
    if (dims := found.description.actions.dims or 0) > found.config.action_dim:
        found.problems.append(f"The actions have {dims} dimensions, and the model {found.config.action_dim}.")
    if (play := found.description.play or 0) > found.config.horizon:
        found.problems.append(f"The setting play is {play}, and a chunk has {found.config.horizon} actions.")
    found.problems += weight_problems
    return found


def find_weights(source: Source, layout: Format, config: Config, download: bool) -> Weights:
    """Account for every tensor, and read none but for a checksum."""
    if source.file(ADAPTER_CONFIG).exists() and layout != "pi05_mini":
        from pi05_mini.checkpoints.adapters import adapted_weights  # the kitchen need not wait for these two

        return adapted_weights(source, config, download)
    if source.base is not None:
        raise InputError(f"A base applies to an adapter, and {source.name or source.folder} is not one.")
    if layout == "orbax":
        from pi05_mini.checkpoints.orbax import orbax_weights

        return orbax_weights(source, download)
    headers = read_headers(source, download)
    if layout == "pi05_mini":
        stored = match({tensor.name: tensor for tensor in headers}, config, native=True)
        native.verify(source)
    else:
        found = by_released_name(headers)
        config = replace(config, separate_head=EMBEDDING in found)  # training may have moved the two apart
        stored = match(found, config, native=False)
    stored_as = frozenset(tensor.dtype for tensor in stored.values())
    return Weights(config, stored, stored_as=stored_as, downloaded=all(t.span for t in stored.values()))


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except (CheckpointError, InputError) as error:
        if str(error) not in problems:
            problems.append(str(error))


def _read_ours(found: Inspection, preset: Preset | None, stats: Path | None) -> None:
    if preset is not None:
        raise CheckpointError("The checkpoint records all its conventions, so it takes no preset.")
    saved = native.read_saved(found.source)
    rules = saved.conventions
    files = [stats] if stats else []
    state = Feature("state", rules.state.mode, len(rules.state.centre), files)
    actions = Feature("actions", rules.actions.mode, len(rules.actions.centre), files)
    found.notes = saved.notes
    found.description = Description(state, actions, rules.cameras, play=rules.play)
    if stats:
        rules = replace(
            rules,
            state=state.normalizer(state.statistics(), "openpi"),
            actions=actions.normalizer(actions.statistics(), "openpi"),
        )
    found.conventions = rules


def _complete(found: Inspection, preset: Preset | None, stats: Path | None, horizon: int) -> list[str]:
    """Make another trainer's description into conventions, or return what stands in the way."""
    description = found.description
    doubts: list[str] = []
    if preset is not None:
        description.apply(preset)
        description.play = description.play and min(description.play, horizon)
        if not preset.horizon and not found.source.json(found.source.config):
            doubts.append(
                "With no config.json, the chunk's length is unknown. Pass it as --horizon, or as the "
                "preset's horizon."
            )
    elif found.format in ("openpi", "orbax"):
        description.cameras = OPENPI_CAMERAS
    if description.trainer is None:
        doubts.append(
            f"How it was trained is unknown. {description.doubt} Pass a preset: {', '.join(PRESETS)}."
        )
    elif not description.cameras:
        doubts.append(f"{found.source.config} names no cameras in input_features. Pass a preset that does.")

    features = (description.state, description.actions)
    statistics, scales = {}, {}
    for feature in features:
        if stats:
            feature.files = [stats]
        with _noting(doubts):
            statistics[feature.name] = feature.statistics()
            scales[feature.name] = feature.normalizer(
                statistics[feature.name], description.trainer or "openpi"
            )
    if description.trainer is not None and len(scales) == len(features):
        doubts += unrecorded.settle(description, statistics, **scales)
    for feature in features:
        if scale := scales.get(feature.name):
            feature.mode = scale.mode
            feature.dims = len(scale.centre)
    if not doubts:
        with _noting(doubts):
            found.conventions = description.conventions(**scales)
    return doubts
