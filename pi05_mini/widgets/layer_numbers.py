"""What one backbone block costs, as its sizes change."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import traitlets

from pi05_mini.model import Config
from pi05_mini.widgets.figure import Figure

CHOICES = {
    "width": (256, 512, 1024, 2048, 4096),
    "mlp": (1024, 2048, 4096, 8192, 16_384, 32_768),
    "key_heads": (1, 2, 4, 8),
    "tokens": (64, 256, 968, 4096, 16_384, 65_536),
}


class Cost(NamedTuple):
    projections: int  # parameters in the query, key, value and output maps
    mlp: int  # parameters
    projection_flops: int
    mlp_flops: int
    mixing_flops: int  # Q Kᵀ, and the weights times V
    cache_bytes: int  # at two bytes a number


def layer_cost(config: Config, tokens: int, key_heads: int = 1) -> Cost:
    """The matrices of one block. The norms and the softmax are too small to count."""
    projections = 2 * config.width * config.head_size * (config.heads + key_heads)
    mlp = 3 * config.width * config.mlp
    mixing = 4 * tokens**2 * config.heads * config.head_size
    cache = 2 * tokens * key_heads * config.head_size * 2
    return Cost(projections, mlp, 2 * tokens * projections, 2 * tokens * mlp, mixing, cache)


class LayerNumbers(Figure):
    """It starts at the released model's sizes, reading three cameras and 200 text slots."""

    width = traitlets.Enum(CHOICES["width"], Config.width).tag(sync=True)
    mlp = traitlets.Enum(CHOICES["mlp"], Config.mlp).tag(sync=True)
    key_heads = traitlets.Enum(CHOICES["key_heads"], 1).tag(sync=True)
    tokens = traitlets.Enum(CHOICES["tokens"], 968).tag(sync=True)

    def __init__(self, *, caption: str, **state: Any) -> None:
        costs = {
            f"{width},{mlp},{heads},{tokens}": layer_cost(
                replace(Config(), width=width, mlp=mlp), tokens, heads
            )
            for width, mlp, heads, tokens in product(*CHOICES.values())
        }
        released = {key: self.trait_defaults(key) for key in CHOICES}
        data = {"choices": CHOICES, "costs": costs, "released": released, "layers": Config.layers}
        super().__init__(data=data, caption=caption, **state)
