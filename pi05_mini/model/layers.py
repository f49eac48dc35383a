"""The two pieces that all three transformers are built from.

One rule sets the precision everywhere: matrix products run in the weights' type, while the residual
stream, the norms and the softmax stay in float32.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# A true −∞ would turn a padding token's row, which is blocked everywhere, into NaN.
BLOCKED = -1e30


class Linear(nn.Linear):
    """x Wᵀ + b, computed in the precision of W."""

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight
        return F.linear(x.to(weight.dtype), weight, self.bias)


class Attention(nn.Module):
    """softmax(Q Kᵀ / √d) V for every head at once. It has no weights of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.softmax = nn.Softmax(dim=-1)  # a module, so that `capture` can record the attention map

    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
        """q is (B, h, Q, d); k and v are (B, h or 1, K, d); mask (B, Q, K) is true where q may read k."""
        batch, heads, queries, size = q.shape
        # Heads that share their keys are stacked as rows, and go through one matrix product.
        stacked = (batch, k.shape[1], heads // k.shape[1] * queries)
        scores = (
            ((q * size**-0.5).reshape(*stacked, size) @ k.mT).float().view(batch, heads, queries, k.shape[2])
        )
        if mask is not None:
            scores = scores + torch.where(mask, 0.0, BLOCKED)[:, None]
        weights = self.softmax(scores).to(v.dtype)  # (B, h, Q, K)
        mixed = (weights.view(*stacked, k.shape[2]) @ v).view(q.shape)
        return mixed.transpose(1, 2).flatten(2)  # heads side by side: (B, Q, h·d)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(B, N, h·d) -> (B, h, N, d)"""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)
