"""What the released files call each of our tensors.

`released` turns our name into theirs. Reading needs no second table: `respell` brings every known variant
of a file's name to the released spelling, and the loader looks our tensors up under that.
"""

import re

from torch import Tensor

from pi05_mini.model import Config

PALIGEMMA = "paligemma_with_expert.paligemma."
VISION = PALIGEMMA + "model.vision_tower.vision_model."
BACKBONE = PALIGEMMA + "model.language_model."
EXPERT = "paligemma_with_expert.gemma_expert.model."

OUTPUT_HEAD = PALIGEMMA + "lm_head.weight"  # the released files keep the tied table under this name only
EMBEDDING = BACKBONE + "embed_tokens.weight"
DEAD_HEAD = "paligemma_with_expert.gemma_expert.lm_head.weight"  # 263M numbers that nothing reads

_ATTENTION = {"query": "self_attn.q_proj", "key": "self_attn.k_proj", "value": "self_attn.v_proj"}
_SIGLIP_BLOCK = _ATTENTION | {
    "out": "self_attn.out_proj",
    "attention_norm": "layer_norm1",
    "mlp_norm": "layer_norm2",
    "up": "mlp.fc1",
    "down": "mlp.fc2",
}
_GEMMA_BLOCK = _ATTENTION | {
    "out": "self_attn.o_proj",
    "attention_norm": "input_layernorm",
    "attention_norm.modulation": "input_layernorm.dense",
    "mlp_norm": "post_attention_layernorm",
    "mlp_norm.modulation": "post_attention_layernorm.dense",
    "mlp.gate": "mlp.gate_proj",
    "mlp.up": "mlp.up_proj",
    "mlp.down": "mlp.down_proj",
}
_STACKS = {
    "vision": (VISION + "encoder.layers", _SIGLIP_BLOCK),
    "backbone": (BACKBONE + "layers", _GEMMA_BLOCK),
    "expert": (EXPERT + "layers", _GEMMA_BLOCK),
}
_MODULES = {
    "vision.patch": VISION + "embeddings.patch_embedding",
    "vision.norm": VISION + "post_layernorm",
    "projector": PALIGEMMA + "model.multi_modal_projector.linear",
    "backbone.norm": BACKBONE + "norm",
    "expert.norm.modulation": EXPERT + "norm.dense",
    "expert.action_in": "action_in_proj",
    "expert.action_out": "action_out_proj",
    "expert.time_in": "time_mlp_in",
    "expert.time_out": "time_mlp_out",
}
_TABLES = {"backbone.table": OUTPUT_HEAD, "vision.position": VISION + "embeddings.position_embedding.weight"}

_RESPELLINGS = [  # applied in order
    (r"^(model\.|_orig_mod\.)+", ""),  # LeRobot's policy wraps the model, and so does torch.compile
    (r"^vlm\.", PALIGEMMA + "model."),  # transformers' own names
    (r"^dit\.", EXPERT),
    (r"^embed_action_time\.", ""),
    (r"\.language_model\.model\.", ".language_model."),  # what its save_pretrained makes of them
    (r"\.vision_tower\.(?!vision_model\.)", ".vision_tower.vision_model."),
]


def released(name: str, separate_head: bool = False) -> str:
    """The name that openpi's PyTorch port and LeRobot give to one of our tensors."""
    if name == "backbone.head.weight":
        return OUTPUT_HEAD
    if name == "backbone.table" and separate_head:
        return EMBEDDING
    if name in _TABLES:
        return _TABLES[name]
    module, kind = name.rsplit(".", 1)
    if module in _MODULES:
        return f"{_MODULES[module]}.{kind}"
    stack, _, layer, part = module.split(".", 3)
    prefix, parts = _STACKS[stack]
    return f"{prefix}.{layer}.{parts[part]}.{kind}"


def released_tensor(name: str, tensor: Tensor, config: Config) -> Tensor:
    """One of our tensors in its released shape. Only the patch map differs: there it is a convolution."""
    if name == "vision.patch.weight":
        return tensor.unflatten(1, (3, config.patch_size, config.patch_size))
    return tensor


def respell(name: str) -> str:
    """A name from any known file, as the released files spell it."""
    for pattern, replacement in _RESPELLINGS:
        name = re.sub(pattern, replacement, name)
    return name
