"""The two pieces that all three transformers are built from.

One rule sets the precision everywhere: matrix products run in the weights' type, while the residual
stream, the norms and the softmax stay in float32.
"""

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
        scores = ((q / q.shape[-1] ** 0.5) @ k.mT).float()  # (B, h, Q, K)
        scores = scores if mask is None else scores.masked_fill(~mask[:, None], BLOCKED)
        weights = self.softmax(scores)
        mixed = weights.to(v.dtype) @ v  # (B, h, Q, d)
        return mixed.transpose(1, 2).flatten(2)  # heads side by side: (B, Q, h·d)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(B, N, h·d) -> (B, h, N, d)"""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)
