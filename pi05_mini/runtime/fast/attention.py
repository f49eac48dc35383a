"""Two quicker forms of `Attention`, with the same result."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pi05_mini.model.layers import BLOCKED


class StackedAttention(nn.Module):
    """Heads that share their keys are stacked as rows, and go through one matrix product."""

    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
        batch, heads, queries, size = q.shape
        groups, keys = k.shape[1], k.shape[2]
        rows = (batch, groups, heads // groups * queries)
        scores = ((q * size**-0.5).reshape(*rows, size) @ k.mT).view(batch, heads, queries, keys)
        if mask is not None:
            mask = mask[:, :1] if mask.stride(1) == 0 else mask  # every action reads the same keys
            scores = scores + torch.where(mask, 0.0, BLOCKED)[:, None]  # a sum passes gradients on for free
        weights = scores.float().softmax(dim=-1).to(v.dtype)
        mixed = (weights.view(*rows, keys) @ v).view(q.shape)
        return mixed.transpose(1, 2).flatten(2)


class FlashAttention(nn.Module):
    """PyTorch's one-kernel attention, which never holds the whole table of scores."""

    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = None if mask is None else mask[:, None]
        mixed = F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=k.shape[1] < q.shape[1])
        return mixed.transpose(1, 2).flatten(2)
