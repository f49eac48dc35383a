"""SigLIP, the vision tower: a picture goes in, and one vector a patch comes out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pi05_mini.model.config import Config
from pi05_mini.model.layers import Attention, Linear, split_heads


def patchify(images: Tensor, size: int) -> Tensor:
    """Cut pictures into squares, row by row, and flatten each: (B, 3, S, S) -> (B, P, 3·size²)."""
    grid = images.unflatten(2, (-1, size)).unflatten(4, (-1, size))  # (B, 3, rows, size, columns, size)
    return grid.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)


class LayerNorm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.normalized_shape, self.weight.float(), self.bias.float(), self.eps)


class SiglipBlock(nn.Module):
    """The classic transformer block. Every patch of a picture reads every other."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.vision_width
        self.heads = config.vision_heads
        self.attention_norm = LayerNorm(width)
        self.query = Linear(width, width)
        self.key = Linear(width, width)
        self.value = Linear(width, width)
        self.attention = Attention()
        self.out = Linear(width, width)
        self.mlp_norm = LayerNorm(width)
        self.up = Linear(width, config.vision_mlp)
        self.down = Linear(config.vision_mlp, width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.attention_norm(x)
        q, k, v = (split_heads(project(y), self.heads) for project in (self.query, self.key, self.value))
        x = x + self.out(self.attention(q, k, v))
        return x + self.down(F.gelu(self.up(self.mlp_norm(x)), approximate="tanh"))


class Siglip(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.patch_size = config.patch_size
        # Upstream this is a convolution whose stride equals its size, which is the same linear map.
        self.patch = Linear(3 * config.patch_size**2, config.vision_width)
        self.position = nn.Parameter(torch.empty(config.patches, config.vision_width))
        nn.init.normal_(self.position, std=config.vision_width**-0.5)
        self.blocks = nn.ModuleList(SiglipBlock(config) for _ in range(config.vision_layers))
        self.norm = LayerNorm(config.vision_width)

    def forward(self, images: Tensor) -> Tensor:
        """RGB in [-1, 1], (B, 3, S, S) -> (B, P, vision_width)"""
        x = self.patch(patchify(images, self.patch_size)).float() + self.position
        for block in self.blocks:
            x = block(x)
        return self.norm(x)
