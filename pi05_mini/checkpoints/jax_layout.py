"""How openpi's JAX model holds each of our tensors.

There a kernel is inputs × outputs, the heads have an axis of their own, and all layers of a transformer are
stacked in one array. The expert's arrays are named as the backbone's, with _1.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from torch import Tensor

from pi05_mini.model import Config

Shape = tuple[int, ...]
IMG, LLM = "PaliGemma.img.", "PaliGemma.llm."
ENCODER = IMG + "Transformer.encoderblock."
VISION_ATTENTION = ENCODER + "MultiHeadDotProductAttention_0."


class Leaf(NamedTuple):
    """One array. Its leading axes, `stack`, run over our tensors `names`, each of the shape `shape`."""

    names: list[str]
    stack: Shape
    shape: Shape
    axes: Shape | None = None  # the order that makes them ours, if it is another

    def convert(self, tensor: Tensor) -> Tensor:
        """One of them, with its numbers in the order of ours. It still has to be reshaped."""
        return tensor if self.axes is None else tensor.permute(self.axes)


def read_config(shapes: Mapping[str, Shape]) -> Config:
    """Every size but the horizon, on which no weight depends."""
    patch_size, _, _, vision_width = shapes[IMG + "embedding.kernel"]
    vision_layers, _, vision_heads, _ = shapes[VISION_ATTENTION + "query.kernel"]
    layers, heads, width, head_size = shapes[LLM + "layers.attn.q_einsum.w"]
    _, expert_mlp, expert_width = shapes[LLM + "layers.mlp_1.linear"]
    return Config(
        image_size=patch_size * math.isqrt(shapes[IMG + "pos_embedding"][1]),
        patch_size=patch_size,
        vision_width=vision_width,
        vision_layers=vision_layers,
        vision_heads=vision_heads,
        vision_mlp=shapes[ENCODER + "MlpBlock_0.Dense_0.bias"][1],
        vocab_size=shapes[LLM + "embedder.input_embedding"][0],
        width=width,
        layers=layers,
        heads=heads,
        head_size=head_size,
        mlp=shapes[LLM + "layers.mlp.linear"][1],
        expert_width=expert_width,
        expert_mlp=expert_mlp,
        action_dim=shapes["action_in_proj.kernel"][0],
    )


def leaves(config: Config) -> dict[str, Leaf]:
    expert = config.expert_width
    return {
        **_vision(config),
        **_dense(IMG + "head", "projector", (config.vision_width,), (config.width,)),
        LLM + "embedder.input_embedding": _leaf("backbone.table", (config.vocab_size, config.width)),
        **_gemma(config, "backbone", "", config.width, config.mlp),
        **_gemma(config, "expert", "_1", expert, config.expert_mlp),
        **_dense("action_in_proj", "expert.action_in", (config.action_dim,), (expert,)),
        **_dense("action_out_proj", "expert.action_out", (expert,), (config.action_dim,)),
        **_dense("time_mlp_in", "expert.time_in", (expert,), (expert,)),
        **_dense("time_mlp_out", "expert.time_out", (expert,), (expert,)),
    }


def adapter_of(name: str) -> tuple[str, str]:
    """What the two factors of this array's LoRA update are called, if it has one."""
    stem = name.removesuffix("w") if name.endswith(".w") else f"{name}_"
    return f"{stem}lora_a", f"{stem}lora_b"


def _leaf(ours: str, shape: Shape, axes: Shape | None = None, layers: int = 0) -> Leaf:
    """With `layers`, our name has a gap for the layer's number."""
    if not layers:
        return Leaf([ours], (), shape, axes)
    return Leaf([ours.format(i) for i in range(layers)], (layers,), shape, axes)


def _pair(first: str, second: str, shape: Shape, axes: Shape, layers: int) -> Leaf:
    return Leaf([ours.format(i) for i in range(layers) for ours in (first, second)], (layers, 2), shape, axes)


def _dense(theirs: str, ours: str, inputs: Shape, outputs: Shape, layers: int = 0) -> dict[str, Leaf]:
    axes = (*range(len(inputs), len(inputs) + len(outputs)), *range(len(inputs)))
    return {
        f"{theirs}.kernel": _leaf(f"{ours}.weight", (*inputs, *outputs), axes, layers),
        f"{theirs}.bias": _leaf(f"{ours}.bias", outputs, None, layers),
    }


def _layer_norm(theirs: str, ours: str, width: int, layers: int = 0) -> dict[str, Leaf]:
    return {
        f"{theirs}.scale": _leaf(f"{ours}.weight", (width,), None, layers),
        f"{theirs}.bias": _leaf(f"{ours}.bias", (width,), None, layers),
    }


def _vision(config: Config) -> dict[str, Leaf]:
    width, mlp, layers = config.vision_width, config.vision_mlp, config.vision_layers
    heads = (config.vision_heads, width // config.vision_heads)
    patch = (config.patch_size, config.patch_size, 3, width)
    block = "vision.blocks.{}."
    found = {
        IMG + "embedding.kernel": _leaf("vision.patch.weight", patch, (3, 2, 0, 1)),
        IMG + "embedding.bias": _leaf("vision.patch.bias", (width,)),
        IMG + "pos_embedding": _leaf("vision.position", (1, config.patches, width)),
        **_layer_norm(IMG + "Transformer.encoder_norm", "vision.norm", width),
        **_layer_norm(ENCODER + "LayerNorm_0", block + "attention_norm", width, layers),
        **_layer_norm(ENCODER + "LayerNorm_1", block + "mlp_norm", width, layers),
        **_dense(ENCODER + "MlpBlock_0.Dense_0", block + "up", (width,), (mlp,), layers),
        **_dense(ENCODER + "MlpBlock_0.Dense_1", block + "down", (mlp,), (width,), layers),
        **_dense(VISION_ATTENTION + "out", block + "out", heads, (width,), layers),
    }
    for part in ("query", "key", "value"):
        found |= _dense(VISION_ATTENTION + part, block + part, (width,), heads, layers)
    return found


def _gemma(config: Config, ours: str, suffix: str, width: int, mlp: int) -> dict[str, Leaf]:
    layers, heads, size = config.layers, config.heads, config.head_size
    query, key, value, out, gate, up, down = (
        f"{ours}.blocks.{{}}.{part}.weight"
        for part in ("query", "key", "value", "out", "mlp.gate", "mlp.up", "mlp.down")
    )
    attention, feed_forward = f"{LLM}layers.attn.", f"{LLM}layers.mlp{suffix}."
    found = {
        f"{attention}q_einsum{suffix}.w": _leaf(query, (heads, width, size), (0, 2, 1), layers),
        f"{attention}kv_einsum{suffix}.w": _pair(key, value, (1, width, size), (0, 2, 1), layers),
        f"{attention}attn_vec_einsum{suffix}.w": _leaf(out, (heads, size, width), (2, 0, 1), layers),
        f"{feed_forward}gating_einsum": _pair(gate, up, (width, mlp), (1, 0), layers),
        f"{feed_forward}linear": _leaf(down, (mlp, width), (1, 0), layers),
    }
    for theirs, norm, count in (
        (f"{LLM}layers.pre_attention_norm{suffix}", f"{ours}.blocks.{{}}.attention_norm", layers),
        (f"{LLM}layers.pre_ffw_norm{suffix}", f"{ours}.blocks.{{}}.mlp_norm", layers),
        (f"{LLM}final_norm{suffix}", f"{ours}.norm", 0),
    ):
        if ours == "expert":
            found |= _dense(f"{theirs}.Dense_0", f"{norm}.modulation", (width,), (3 * width,), count)
        else:
            found[f"{theirs}.scale"] = _leaf(f"{norm}.weight", (width,), None, count)
    return found
