"""A model's shapes and sizes, read off a pass through it. A model on the meta device will do."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.presets import OPENPI_CAMERAS
from pi05_mini.inputs.conventions import Conventions
from pi05_mini.model import Config, Pi05, capture

Shape = list[tuple[int, str]]  # the length of each axis, and what it counts


class Sizes(NamedTuple):
    """Each is keyed by the boxes of `model_boxes.py` that have one."""

    shapes: dict[str, Shape]  # of what leaves the box, for one observation
    parameters: dict[str, int]
    builds: dict[str, list[str]]  # how deep and how wide


def count(*modules: nn.Module) -> int:
    return sum(weight.numel() for module in modules for weight in module.parameters())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def named(tensor: Tensor, *axes: str) -> Shape:
    return list(zip(tensor.shape, axes, strict=True))


@torch.no_grad()
def trace(model: Pi05, cameras: int, text_tokens: int) -> dict[str, Shape]:
    """Send blank inputs through the model, and note the shape of what comes out of each part."""
    config, device = model.config, model.backbone.table.device
    images = torch.zeros(1, cameras, 3, config.image_size, config.image_size, device=device)
    image_mask = torch.ones(1, cameras, dtype=torch.bool, device=device)
    tokens = torch.zeros(1, text_tokens, dtype=torch.long, device=device)
    noise = torch.zeros(1, config.horizon, config.action_dim, device=device)

    with (
        capture(model, "projector", "backbone", "expert") as outputs,
        capture(model, "backbone", inputs=True) as inputs,
    ):
        prefix = model.read(images, image_mask, tokens, torch.ones_like(tokens, dtype=torch.bool))
        chunk = model.denoise(prefix, noise, steps=1)[-1]  # more steps would only repeat the shapes
    cache = torch.stack([torch.cat(key_value, dim=1) for key_value in prefix.cache], dim=1)

    return {
        "picture": named(images[0], "camera" if cameras == 1 else "cameras", "colours", "rows", "columns"),
        "vision": named(outputs["projector"][0].flatten(0, 1), "patches", "numbers"),
        "table": named(model.backbone.embed(tokens)[0], "tokens", "numbers"),
        "row": named(inputs["backbone"][0][0], "tokens", "numbers"),
        "backbone": named(outputs["backbone"][0][0], "tokens", "numbers"),
        "last": named(prefix.hidden[0, -1], "numbers"),
        "scores": named(model.next_logits(prefix)[0], "scores"),
        "cache": named(cache[0], "layers", "(key, value)", "tokens", "numbers"),
        "noise": named(noise[0], "steps", "numbers"),
        "expert": named(outputs["expert"][0][0], "steps", "numbers"),
        "actions": named(chunk[0], "steps", "numbers"),
    }


def sizes(model: Pi05, cameras: int, text_tokens: int) -> Sizes:
    config = model.config
    table = model.backbone.table.numel()
    parameters = {
        "vision": count(model.vision, model.projector),
        "table": table,
        "backbone": count(model.backbone) - table,
        "expert": count(model.expert),
    }

    def build(layers: int, heads: int, width: int) -> list[str]:
        return [counted(layers, "layer"), counted(heads, "head"), f"{width:,} wide"]

    builds = {
        "vision": build(config.vision_layers, config.vision_heads, config.vision_width),
        "table": [counted(config.vocab_size, "row"), f"{config.width:,} wide"],
        "backbone": build(config.layers, config.heads, config.width),
        "expert": build(config.layers, config.heads, config.expert_width),
    }
    return Sizes(trace(model, cameras, text_tokens), parameters, builds)


def released_sizes() -> Sizes:
    """With every camera and every text slot, as openpi runs it. No weights are needed."""
    return sizes(skeleton(Config()), len(OPENPI_CAMERAS), Conventions.max_tokens)
