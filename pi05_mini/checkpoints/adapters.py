"""Merge a LoRA adapter, as PEFT saves one for LeRobot, into the weights of its base model."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from torch import Tensor

from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.headers import Stored, by_released_name, match, read_headers, refuse_misfit
from pi05_mini.checkpoints.settings import typed
from pi05_mini.checkpoints.source import ADAPTER_CONFIG, Source, locate
from pi05_mini.checkpoints.weights import Weights
from pi05_mini.errors import CheckpointError
from pi05_mini.model import Config

ADAPTER_WEIGHTS = "adapter_model.safetensors"
PREFIX = "base_model.model."
DOWN, UP, MAGNITUDE = ".lora_A.weight", ".lora_B.weight", ".lora_magnitude_vector"
# These say which layers were adapted, which the tensors say too, or they matter only in training.
HARMLESS = (
    *("task_type", "auto_mapping", "peft_version", "inference_mode", "lora_dropout", "bias", "megatron_core"),
    *("target_modules", "exclude_modules", "modules_to_save", "layers_to_transform", "layers_pattern"),
    *("qalora_group_size", "eva_config", "runtime_config"),
)
Rank = Annotated[int, Meta(ge=1)]


class AdapterSettings(Struct):
    """adapter_config.json, with PEFT's defaults."""

    peft_type: Literal["LORA"] = "LORA"
    base_model_name_or_path: str | None = None
    revision: str | None = None
    r: Rank = 8
    lora_alpha: float = 8
    rank_pattern: dict[str, Rank] | None = None
    alpha_pattern: dict[str, float] | None = None
    use_rslora: bool = False
    use_dora: bool = False
    # The other ways to start an adapter change the base model's weights as well.
    init_lora_weights: bool | Literal["gaussian", "eva", "orthogonal"] = True

    def rank(self, layer: str) -> int:
        return _for_layer(self.rank_pattern, layer, self.r)

    def scale(self, layer: str) -> float:
        alpha, rank = _for_layer(self.alpha_pattern, layer, self.lora_alpha), self.rank(layer)
        return alpha / (math.sqrt(rank) if self.use_rslora else rank)


def _for_layer(patterns: dict[str, Any] | None, layer: str, default: Any) -> Any:
    for pattern, value in (patterns or {}).items():
        try:
            if re.fullmatch(rf"(.*\.)?({pattern})", layer):
                return value
        except re.error as error:
            raise CheckpointError(f"{ADAPTER_CONFIG} has the pattern {pattern!r}: {error}") from error
    return default


def adapted_weights(source: Source, config: Config, download: bool) -> Weights:
    settings = _read_settings(source)
    adapter = read_headers(replace(source, weights=ADAPTER_WEIGHTS), download)
    base = _read_base(source, settings, download)

    # An adapter's tensor is a part of a layer's update, or replaces a tensor that was trained whole.
    updates: dict[str, dict[str, Stored]] = defaultdict(dict)
    layers, replacements = {}, {}
    for tensor in adapter:
        name = tensor.name.removeprefix(PREFIX).replace(".base_layer.", ".")
        if part := next((part for part in (DOWN, UP, MAGNITUDE) if name.endswith(part)), None):
            target = names.respell(name.removesuffix(part) + ".weight")
            layers[target] = name.removesuffix(part)
            updates[target][part] = tensor
        else:
            replacements[names.respell(name)] = tensor
    for changes in (updates, replacements):
        changes.pop(names.DEAD_HEAD, None)
    if {names.EMBEDDING, names.OUTPUT_HEAD} & {*updates, *replacements} and names.OUTPUT_HEAD in base:
        base.setdefault(names.EMBEDDING, base[names.OUTPUT_HEAD])  # LeRobot trains the two apart

    found = base | replacements
    config = replace(config, separate_head=names.EMBEDDING in found)
    tensors = match(found, config, native=False)
    for target, parts in updates.items():
        _check_update(layers[target], parts, found.get(target), settings)
    targets = {ours: names.released(ours, config.separate_head) for ours in tensors}
    adapted = {ours: target for ours, target in targets.items() if target in updates}

    def merged() -> Iterator[tuple[str, Tensor]]:
        for ours, target in adapted.items():
            yield ours, _merge(tensors[ours], updates[target], settings.scale(layers[target]))

    everything = [*tensors.values(), *adapter]
    return Weights(
        config,
        stored={ours: tensor for ours, tensor in tensors.items() if ours not in adapted},
        computed=merged if adapted else None,
        stored_as=frozenset(tensor.dtype for tensor in everything),
        downloaded=all(tensor.span for tensor in everything),
    )


def _read_settings(source: Source) -> AdapterSettings:
    contents = source.json(ADAPTER_CONFIG)
    if (kind := contents.get("peft_type", "LORA")) != "LORA":
        raise CheckpointError(
            f"The adapter is of the kind {kind}; only LORA is implemented. Merge it with PEFT."
        )
    for name, value in contents.items():
        if value and name not in (*HARMLESS, *AdapterSettings.__struct_fields__):
            raise CheckpointError(
                f"{ADAPTER_CONFIG} sets {name}, which is not implemented. Merge it with PEFT."
            )
    return typed(contents, AdapterSettings, ADAPTER_CONFIG)


def _read_base(source: Source, settings: AdapterSettings, download: bool) -> dict[str, Stored]:
    name = source.base or settings.base_model_name_or_path
    advice = "Pass the checkpoint that it was trained from as base."
    if not name:
        raise CheckpointError(f"{ADAPTER_CONFIG} names no base model. {advice}")
    try:
        base = locate(name, None if source.base else settings.revision)
        return by_released_name(read_headers(base, download))
    except CheckpointError as error:
        raise CheckpointError(
            f"The adapter's base model, {name}, cannot be read. {error} {advice}"
        ) from error


def _check_update(
    layer: str, parts: dict[str, Stored], weight: Stored | None, settings: AdapterSettings
) -> None:
    shapes: dict[str, tuple[int, ...]] = {}
    if weight is not None and len(weight.shape) > 1:
        outputs, *inputs = weight.shape
        rank = settings.rank(layer)
        shapes[layer + DOWN] = (rank, *inputs)
        shapes[layer + UP] = (outputs, rank, *[1] * (len(inputs) - 1))  # the patch map is a convolution
        if settings.use_dora:
            shapes[layer + MAGNITUDE] = (outputs,)
    refuse_misfit({layer + part: tensor for part, tensor in parts.items()}, shapes)


def _merge(weight: Stored, parts: dict[str, Stored], scale: float) -> Tensor:
    """The sum stays in float32: in bfloat16, most of a small update would be rounded away."""
    down, up = (parts[part].read().float().flatten(1) for part in (DOWN, UP))
    merged = weight.read().float().flatten(1).addmm_(up, down, alpha=scale)
    if MAGNITUDE in parts:  # DoRA learns each row's length apart from its direction
        merged *= (parts[MAGNITUDE].read().float() / merged.norm(dim=1))[:, None]
    return merged
