"""Who may read whom, and where each token stands."""

from torch import Tensor


def block_mask(real: Tensor, starts_block: Tensor) -> Tensor:
    """Every mask of π0.5, from two flags a token (openpi's `make_attn_mask`): (B, N) -> (B, N, N).

    A token reads the real tokens of its own block and of all earlier ones. Images and prompt form one
    block. Each generated token starts its own, which makes text causal. The actions form one more.
    """
    block = starts_block.long().cumsum(-1)
    return (block[:, None, :] <= block[:, :, None]) & real[:, None, :] & real[:, :, None]


def positions(real: Tensor) -> Tensor:
    """A token's position is the number of real tokens before it, so padding takes up no room."""
    return real.long().cumsum(-1) - 1
