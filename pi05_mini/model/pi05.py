"""The whole model: read the scene once, then continue it with words or with actions."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pi05_mini.model import flow
from pi05_mini.model.config import Config
from pi05_mini.model.expert import ActionExpert
from pi05_mini.model.gemma import Gemma, KeyValue
from pi05_mini.model.layers import Linear
from pi05_mini.model.mask import block_mask, positions
from pi05_mini.model.siglip import Siglip


class Prefix(NamedTuple):
    """What the backbone made of the tokens that it has read."""

    cache: list[KeyValue]  # one pair a layer
    visible: Tensor  # (B, K): the keys that later tokens may read
    hidden: Tensor  # (B, T, D): the output at each text token of the latest pass

    def detach(self) -> "Prefix":
        """Knowledge insulation: what reads this sends the backbone no gradient."""
        return self._replace(cache=[(k.detach(), v.detach()) for k, v in self.cache])

    def append(self, count: int) -> tuple[Tensor, Tensor]:
        """Positions (B, count) and mask (B, count, K + count) of one more block of tokens.

        These are the last rows of `block_mask`: the last block reads everything that is real.
        """
        real = torch.cat([self.visible, self.visible.new_ones(self.visible.shape[0], count)], dim=1)
        return positions(real)[:, -count:], real[:, None].expand(-1, count, -1)


class Pi05(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.vision = Siglip(config)
        self.projector = Linear(config.vision_width, config.width)
        self.backbone = Gemma(config)
        self.expert = ActionExpert(config)

    def embed_images(self, images: Tensor) -> Tensor:
        """RGB in [-1, 1], (B, C, 3, S, S) -> (B, C·P, D). Only their order tells the cameras apart."""
        patches = self.projector(self.vision(images.flatten(0, 1))).float()
        return patches.reshape(images.shape[0], -1, self.config.width)

    def embed_prefix(
        self, images: Tensor, image_mask: Tensor, tokens: Tensor, token_mask: Tensor, answer: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Pictures and text as one row (B, N, D), with flags (B, N) for the real tokens and the answer's."""
        x = torch.cat([self.embed_images(images), self.backbone.embed(tokens)], dim=1)
        seen = image_mask[:, :, None].expand(-1, -1, self.config.patches).flatten(1)
        real = torch.cat([seen, token_mask], dim=1)
        answer = torch.zeros_like(token_mask) if answer is None else answer
        causal = torch.cat([torch.zeros_like(seen), answer], dim=1)
        return x, real, causal

    def read(
        self,
        images: Tensor,
        image_mask: Tensor,
        tokens: Tensor,
        token_mask: Tensor,
        answer: Tensor | None = None,
    ) -> Prefix:
        """Run the backbone over the cameras (image_mask is (B, C)) and then the text (B, T).

        In training, `answer` (B, T) flags the text that the model should have written itself, such as
        a subtask or FAST tokens. It is read causally and hidden from the expert (paper, appendix E).
        """
        x, real, causal = self.embed_prefix(images, image_mask, tokens, token_mask, answer)
        hidden, cache = self.backbone(x, positions(real), block_mask(real, causal))
        return Prefix(cache, real & ~causal, hidden[:, -tokens.shape[1] :])

    def extend(self, prefix: Prefix, token: Tensor) -> Prefix:
        """Read one more token, (B,). Earlier tokens cannot see it, so their keys and values still hold."""
        where, mask = prefix.append(1)
        hidden, cache = self.backbone(self.backbone.embed(token[:, None]), where, mask, prefix.cache)
        return Prefix(cache, mask[:, 0], hidden)

    def next_logits(self, prefix: Prefix) -> Tensor:
        """Scores (B, V) for the token that follows the last real one, which padding may hide mid-row."""
        last = positions(prefix.visible[:, -prefix.hidden.shape[1] :]).argmax(-1)  # the first of equals
        return self.backbone.logits(prefix.hidden[torch.arange(last.shape[0]), last])

    def write(self, prefix: Prefix) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield the likeliest next token (B,) and all the scores (B, V), for as long as the caller asks."""
        while True:
            logits = self.next_logits(prefix)
            token = logits.argmax(-1)
            yield token, logits
            prefix = self.extend(prefix, token)

    def velocity(self, prefix: Prefix, actions: Tensor, t: Tensor) -> Tensor:
        return self.expert(actions, t, *prefix.append(actions.shape[1]), prefix.cache)

    def flow_loss(self, prefix: Prefix, actions: Tensor, noise: Tensor, t: Tensor) -> Tensor:
        return flow.loss(partial(self.velocity, prefix), actions, noise, t)

    def denoise(self, prefix: Prefix, noise: Tensor, steps: int = flow.STEPS) -> Tensor:
        """Every stage from noise to actions, (steps + 1, B, H, A). Only the expert runs."""
        return flow.integrate(partial(self.velocity, prefix), noise, steps)

    @torch.no_grad()
    def sample_actions(
        self,
        images: Tensor,
        image_mask: Tensor,
        tokens: Tensor,
        token_mask: Tensor,
        noise: Tensor,
        steps: int = flow.STEPS,
    ) -> Tensor:
        """One chunk of normalised actions, (B, H, A), from standard normal noise of the same shape."""
        return self.denoise(self.read(images, image_mask, tokens, token_mask), noise, steps)[-1]
