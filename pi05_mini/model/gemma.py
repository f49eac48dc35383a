"""Gemma, the backbone. The action expert is built from the same block."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pi05_mini.model.config import Config
from pi05_mini.model.layers import Attention, Linear, split_heads

KeyValue = tuple[Tensor, Tensor]  # what one layer remembers of earlier tokens, each (B, 1, K, d)


def unit_rms(x: Tensor) -> Tensor:
    """Rescale each vector so that the mean of its squares is one."""
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6)


class RMSNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width))  # Gemma stores the gain minus one

    def forward(self, x: Tensor, time: None = None) -> tuple[Tensor, None]:
        """The expert's norm also takes the flow time and returns a gate. This one has neither."""
        return unit_rms(x) * (1 + self.weight.float()), None


def rotation(positions: Tensor, head_size: int) -> Tensor:
    """Cosines and sines of RoPE's angles, from one radian a token downward: (B, N) -> (B, 2, N, d/2)."""
    speed = 10_000 ** -(torch.arange(0, head_size, 2, device=positions.device) / head_size)
    angle = positions[..., None] * speed
    return torch.stack([angle.cos(), angle.sin()], dim=1)


def rope(x: Tensor, turn: Tensor) -> Tensor:
    """Turn each pair (xᵢ, xᵢ₊d/2) by its angle. Then q·k depends only on how far apart two tokens are."""
    cos, sin = turn[:, :1], turn[:, 1:]
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], dim=-1).to(x.dtype)


class GatedMLP(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gate = Linear(width, hidden, bias=False)
        self.up = Linear(width, hidden, bias=False)
        self.down = Linear(hidden, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.down(F.gelu(self.gate(x), approximate="tanh") * self.up(x))


def residual(x: Tensor, update: Tensor, gate: Tensor | None) -> Tensor:
    return x + update if gate is None else x + gate * update


class Block(nn.Module):
    """Attention, in which tokens read each other; then an MLP, which works on each token alone."""

    def __init__(self, config: Config, width: int, mlp: int, norm: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.heads = config.heads
        self.attention_norm = norm(width)
        self.query = Linear(width, config.heads * config.head_size, bias=False)
        self.key = Linear(width, config.head_size, bias=False)  # one key and one value serve all heads
        self.value = Linear(width, config.head_size, bias=False)
        self.attention = Attention()
        self.out = Linear(config.heads * config.head_size, width, bias=False)
        self.mlp_norm = norm(width)
        self.mlp = GatedMLP(width, mlp)

    def forward(
        self,
        x: Tensor,  # (B, N, width)
        turn: Tensor,  # from `rotation`
        mask: Tensor,  # (B, N, K), over the past's keys and then these tokens' own
        past: KeyValue | None = None,
        time: Tensor | None = None,
    ) -> tuple[Tensor, KeyValue]:
        y, gate = self.attention_norm(x, time)
        q = rope(split_heads(self.query(y), self.heads), turn)  # (B, h, N, d)
        k = rope(self.key(y)[:, None], turn)  # (B, 1, N, d)
        v = self.value(y)[:, None]
        if past is not None:
            k = torch.cat([past[0], k], dim=2)  # (B, 1, K, d)
            v = torch.cat([past[1], v], dim=2)
        x = residual(x, self.out(self.attention(q, k, v, mask)), gate)
        y, gate = self.mlp_norm(x, time)
        return residual(x, self.mlp(y), gate), (k, v)


class Gemma(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.table = nn.Parameter(torch.empty(config.vocab_size, config.width))
        nn.init.normal_(self.table, std=config.width**-0.5)
        self.blocks = nn.ModuleList(
            Block(config, config.width, config.mlp, RMSNorm) for _ in range(config.layers)
        )
        self.norm = RMSNorm(config.width)
        self.head = Linear(config.width, config.vocab_size, bias=False) if config.separate_head else None

    def embed(self, tokens: Tensor) -> Tensor:
        """(B, T) -> (B, T, D). Text is scaled by √D; images and actions are not."""
        return F.embedding(tokens, self.table).float() * self.config.width**0.5

    def logits(self, hidden: Tensor) -> Tensor:
        """Score every token of the vocabulary with the same table, unscaled: (..., D) -> (..., V)."""
        if self.head is not None:
            return self.head(hidden).float()
        return F.linear(hidden.to(self.table.dtype), self.table).float()

    def forward(
        self, x: Tensor, positions: Tensor, mask: Tensor, past: Sequence[KeyValue] | None = None
    ) -> tuple[Tensor, list[KeyValue]]:
        """Returns every token's output, and each layer's keys and values."""
        turn = rotation(positions, self.config.head_size)
        cache = []
        for i, block in enumerate(self.blocks):
            x, key_value = block(x, turn, mask, past[i] if past else None)
            cache.append(key_value)
        return self.norm(x)[0], cache
