"""An untrained policy for the kitchen."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.kitchen.examples import FAST_SIZE
from pi05_mini.kitchen.things import CAMERA
from pi05_mini.kitchen.vocabulary import BINS, build_tokenizer
from pi05_mini.model import Config, Pi05
from pi05_mini.model.expert import AdaRMSNorm
from pi05_mini.policy import Conventions, Policy

# The kitchen's ranges are known, so they stand in for quantiles. Hand targets are relative to the hand.
CONVENTIONS = Conventions(
    cameras=(CAMERA,),
    state=Normalizer("quantile", centre=(0.5, 0.5, 0.5), spread=(0.5, 0.5, 0.5)),
    actions=Normalizer("quantile", centre=(0.0, 0.0, 0.5), spread=(0.5, 0.5, 0.5)),
    relative=(0, 1),
)


def waves(x: Tensor, width: int) -> Tensor:
    """Numbers from 0 to 1 as vectors that are alike when the numbers are close: (n,) -> (n, width)."""
    angle = (x[:, None] - 0.5) * math.pi * torch.logspace(-0.3, 0.9, width // 2)
    return math.sqrt(2) * torch.cat([angle.sin(), angle.cos()], dim=-1)


@torch.no_grad()
def newborn(sizes: Config, seed: int = 0) -> Policy:
    """Random weights, with three head starts that a model with no pre-training badly needs.

    Neighbouring numbers get similar embeddings, and so do neighbouring patches. The expert's gates
    start open; openpi starts them shut, which protects a pre-trained backbone that we do not have.
    """
    tokenizer = build_tokenizer()
    config = replace(sizes, vocab_size=len(tokenizer) + FAST_SIZE)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = Pi05(config)

    bins = [ids[0] for ids in tokenizer.encode(BINS)]
    model.backbone.table[bins] = waves(torch.linspace(0, 1, len(bins)), config.width) / config.width**0.5
    side = config.image_size // config.patch_size
    line = waves((torch.arange(side) + 0.5) / side, config.vision_width // 2)
    model.vision.position.copy_(0.3 * torch.cat([line.repeat(side, 1), line.repeat_interleave(side, 0)], dim=1))
    for norm in model.expert.modules():
        if isinstance(norm, AdaRMSNorm):
            norm.modulation.bias[-config.expert_width :] = 1
    return Policy(model, tokenizer, CONVENTIONS)
