"""One token's path through each block of a backbone, with its real activations."""

from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.model import Pi05, Prefix, capture
from pi05_mini.policy import Policy
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import image_url, packed

PARTS = ("attention_norm", "out", "mlp_norm", "mlp")
STREAM = [0, 3, 6]  # the stages of a path that lie on the residual stream


@torch.no_grad()
def token_path(model: Pi05, prefix: Prefix, token: int) -> Tensor:
    """Read one more token, and return its vector at seven stages of each block: (layers, 7, D).

    The stages are the input, norm, attention, sum, norm, MLP and sum.
    """
    blocks = [f"backbone.blocks.{i}" for i in range(model.config.layers)]
    with (
        capture(model, *blocks, *(f"backbone.blocks.*.{part}" for part in PARTS)) as outputs,
        capture(model, "backbone.blocks.*_norm", inputs=True) as inputs,
    ):
        model.extend(prefix, torch.tensor([token]))

    def stages(block: str) -> Tensor:
        norm, attention, second_norm, mlp = (outputs[f"{block}.{part}"] for part in PARTS)
        first, second = inputs[f"{block}.attention_norm"], inputs[f"{block}.mlp_norm"]
        records = (first, norm, attention, second, second_norm, mlp, outputs[block])
        return torch.stack([vector.flatten() for (vector,) in records])

    return torch.stack([stages(block) for block in blocks])


class BlockPath(Figure):
    """`path` comes from `token_path`. The stream is also shown as the next token that it would choose."""

    block = traitlets.Int(0).tag(sync=True)
    step = traitlets.Int(6).tag(sync=True)

    def __init__(
        self, policy: Policy, path: Tensor, word: str, photo: Any, *, caption: str, **state: Any
    ) -> None:
        backbone = policy.model.backbone
        chances, ids = backbone.logits(backbone.norm(path[:, STREAM])[0]).softmax(-1).topk(4)
        data = {
            "word": word,
            "photo": image_url(photo),
            "path": packed(path, bits=16),
            "sizes": path.square().mean(-1).sqrt(),
            "chances": chances,
            "guesses": [[policy.tokenizer.pieces(row) for row in block] for block in ids.tolist()],
        }
        super().__init__(data=data, caption=caption, **state)
