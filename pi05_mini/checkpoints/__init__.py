"""Read and write checkpoints: ours, LeRobot's, openpi's PyTorch ones and transformers'."""

import torch

from pi05_mini.checkpoints.headers import match, read_headers, weight_files
from pi05_mini.checkpoints.presets import PRESETS, Preset
from pi05_mini.checkpoints.sizes import identify, read_sizes
from pi05_mini.checkpoints.source import KITCHEN, locate
from pi05_mini.checkpoints.survey import Survey
from pi05_mini.checkpoints.vocabulary import paligemma_tokenizer
from pi05_mini.checkpoints.weights import Device, Precision, fill, is_large, placement
from pi05_mini.files import Location
from pi05_mini.model import Pi05
from pi05_mini.policy import Policy
from pi05_mini.runtime.fast import accelerate, warm_up

__all__ = ["KITCHEN", "PRESETS", "Preset", "Survey", "load", "load_model", "locate"]


def load(
    source: Location,
    device: Device = None,
    dtype: Precision = None,
    *,
    tokenizer: Location | None = None,
    stats: Location | None = None,
    preset: str | Preset | None = None,
    revision: str | None = None,
    fast: bool | None = None,
) -> Policy:
    """A policy from "kitchen", a folder or a hub name, or an error that lists what is wrong or missing.

    `dtype` is the precision of the arithmetic. By default a large model runs in 16 bits on a GPU if there
    is one, and everything else in float32 on the CPU. `tokenizer` and `stats` are paths that replace the
    checkpoint's own, and `preset` supplies the conventions that its files leave out. `fast` turns the fast
    path on or off; by default it is on for a large model on a CPU.
    """
    survey = Survey(locate(source, revision), preset, stats, tokenizer)
    if not survey.source.repo:
        survey.count_tensors()
    survey.raise_problems()  # before gigabytes are downloaded
    assert survey.config and survey.conventions
    where = placement(device, dtype, is_large(survey.config))
    vocabulary = survey.tokenizer or paligemma_tokenizer()
    if survey.source.repo:
        survey.source.download(weight_files(survey.source))
        survey.count_tensors()
        survey.raise_problems()
    assert survey.tensors
    model = fill(survey.config, survey.source, survey.tensors, *where)
    rules = survey.conventions
    if _wants_speed(model, fast):
        warm_up(accelerate(model), len(rules.cameras), rules.max_tokens, rules.flow_steps)
    return Policy(model, vocabulary, rules, survey.notes)


def load_model(
    source: Location,
    device: Device = "cpu",
    dtype: Precision = torch.float32,
    *,
    revision: str | None = None,
    fast: bool | None = None,
) -> Pi05:
    """The bare network. At the released size, a model.safetensors is all that it needs."""
    found = locate(source, revision)
    layout = identify(found)
    config = read_sizes(found, layout)
    where = placement(device, dtype, is_large(config))
    found.download(weight_files(found))
    model = fill(config, found, match(read_headers(found), config, layout == "pi05_mini"), *where)
    return accelerate(model) if _wants_speed(model, fast) else model


def _wants_speed(model: Pi05, fast: bool | None) -> bool:
    """On a GPU the fast path waits to be asked for, since it has not yet been checked on one."""
    return model.backbone.table.is_cpu and is_large(model.config) if fast is None else fast
