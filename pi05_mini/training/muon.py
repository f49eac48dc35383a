"""Muon (Jordan et al., 2024): step along the momentum with all of its singular values set to one.

`torch.optim.Muon` works on one matrix at a time. For a hundred tiny matrices on a CPU, stacking
those of one shape is several times faster.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


def orthogonalize(matrices: Tensor) -> Tensor:
    """Five Newton–Schulz rounds on (n, rows, columns), which leave each singular value near one."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(
        self,
        matrices: Iterable[Tensor],
        lr: float,
        momentum: float = 0.9,
        weight_decay: float = 0,
        bfloat16: bool = False,
    ) -> None:
        shapes = defaultdict(list)
        for matrix in matrices:
            shapes[matrix.shape].append(matrix)
        groups = [{"params": group} for group in shapes.values()]
        super().__init__(groups, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})
        self.precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = group["params"]
            gradient = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - group["momentum"])
            ahead = gradient.lerp(momentum, group["momentum"])  # Nesterov's look-ahead
            update = orthogonalize(ahead.to(self.precision)).float()
            # As large as AdamW's steps, so that one rate serves both.
            size = 0.2 * max(gradient.shape[1:]) ** 0.5
            for matrix, direction in zip(matrices, update, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(direction, alpha=group["lr"] * size)
