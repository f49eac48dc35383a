"""After the last layer, nothing reads the outputs at the pictures' tokens. So they need not be computed."""

from typing import Any

from torch import Tensor

from pi05_mini.model import Pi05, Prefix
from pi05_mini.model.gemma import rope, rotation
from pi05_mini.model.mask import block_mask, positions


def read_skipping(
    model: Pi05,
    images: Tensor,
    image_mask: Tensor,
    tokens: Tensor,
    token_mask: Tensor,
    answer: Tensor | None = None,
) -> Prefix:
    """`Pi05.read`, in which the last block works on the text alone and has the pictures as its past."""
    x, real, causal = model.embed_prefix(images, image_mask, tokens, token_mask, answer)
    turn = rotation(positions(real), model.config.head_size)
    mask = block_mask(real, causal)
    last: Any
    *earlier, last = model.backbone.blocks
    cache = []
    for block in earlier:
        x, key_value = block(x, turn, mask)
        cache.append(key_value)

    patches = x.shape[1] - tokens.shape[1]
    pictures, text = x.split([patches, tokens.shape[1]], dim=1)
    y, _ = last.attention_norm(pictures, None)
    past = rope(last.key(y)[:, None], turn[:, :, :patches]), last.value(y)[:, None]
    text, key_value = last(text, turn[:, :, patches:], mask[:, patches:], past)
    return Prefix([*cache, key_value], real & ~causal, model.backbone.norm(text)[0])
