"""The tiny random model, and the inputs, on which a reader's own π0.5 is tried."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pi05_mini.exercises.comparison import Function
from pi05_mini.exercises.weights import weights_of
from pi05_mini.model import Config, Pi05, Prefix

# The sizes differ from one another and from our policy's, so that an answer cannot mix them up and pass.
SIZES = Config(
    image_size=6,
    patch_size=2,
    vision_width=14,
    vision_layers=2,
    vision_heads=2,
    vision_mlp=11,
    vocab_size=40,
    width=20,
    layers=2,
    heads=3,
    head_size=8,
    mlp=13,
    expert_width=16,
    expert_mlp=17,
    action_dim=4,
    horizon=5,
)


class Inputs(NamedTuple):
    images: Tensor  # (B, C, 3, S, S)
    tokens: Tensor  # (B, T)
    real: Tensor  # (B, T)
    answer: Tensor  # (B, T)


def tiny_model() -> Pi05:
    """Even the gains and gates are random, which in a new model are zero and would hide mistakes."""
    model = Pi05(SIZES)
    for weight in model.parameters():
        nn.init.normal_(weight, std=weight.shape[1] ** -0.5 if weight.ndim == 2 else 0.3)
    return model


def inputs(*rows: str) -> Inputs:
    """An example with two cameras for each row, which has a letter a token: prompt, answer or padding (-)."""
    images = 2 * torch.rand(len(rows), 2, 3, SIZES.image_size, SIZES.image_size) - 1
    real = torch.tensor([[letter != "-" for letter in row] for row in rows])
    answer = torch.tensor([[letter == "a" for letter in row] for row in rows])
    return Inputs(images, torch.randint(3, SIZES.vocab_size, real.shape), real, answer)


def every_camera(images: Tensor) -> Tensor:
    return torch.ones(images.shape[:2], dtype=torch.bool)


def prefix_of(model: Pi05, given: Inputs) -> Prefix:
    return model.read(given.images, every_camera(given.images), given.tokens, given.real, given.answer)


def on_weights(answer: Function) -> Function:
    """The reader's function, given bare weights wherever the package's code is given a module."""

    def call(*arguments: Any) -> Any:
        return answer(*(weights_of(each) if isinstance(each, nn.Module) else each for each in arguments))

    return call


def spoiled(right: Function, change: Function) -> Function:
    """The mistake that comes to the same as `change`, made to the module among the arguments."""

    def call(*arguments: Any) -> Any:
        change(next(each for each in arguments if isinstance(each, nn.Module)))
        return right(*arguments)

    return call
