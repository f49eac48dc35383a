"""Checks for the network of chapter 15, against the package's own."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pi05_mini.exercises.comparison import Function, Wrong, compare, try_backward
from pi05_mini.exercises.specimen import SIZES, Inputs, inputs, on_weights, prefix_of, spoiled, tiny_model
from pi05_mini.model import Pi05, Prefix
from pi05_mini.model.expert import time_features
from pi05_mini.model.gemma import Block, KeyValue, rope, rotation
from pi05_mini.model.layers import Attention
from pi05_mini.model.mask import block_mask
from pi05_mini.model.siglip import patchify


def _compare_on_weights(
    answer: Function, right: Function, cases: dict[str, Any], mistakes: dict[str, Any]
) -> None:
    compare(on_weights(answer), right, cases, mistakes)
    for case in cases.values():
        try_backward(on_weights(answer), case)


def check_patchify(answer: Function) -> None:
    def reordered(*axes: int) -> Function:
        """From the axes (B, rows, columns, colour, y, x)."""
        return lambda images, size: (
            patchify(images, size).view(2, 3, 3, 3, size, size).permute(axes).flatten(3).flatten(1, 2)
        )

    mistakes = {
        "These are strips, not squares. Bring each patch's pixels together before you flatten.": (
            lambda images, size: images.reshape(2, 9, -1)
        ),
        "The patches run column by column. They should run row by row.": reordered(0, 2, 1, 3, 4, 5),
        "Within a patch, the colour should come first: all its reds, then its greens, then its blues.": (
            reordered(0, 1, 2, 4, 5, 3)
        ),
    }
    compare(
        answer, patchify, {"2 pictures of 12 × 12 and a size of 4": (torch.randn(2, 3, 12, 12), 4)}, mistakes
    )


def check_attention(answer: Function) -> None:
    attend = Attention()
    q, (k, v) = torch.randn(2, 3, 5, 8), torch.randn(2, 2, 3, 7, 8)
    mask = torch.rand(2, 5, 7) < 0.5
    mask[..., 0], mask[..., 1] = True, False

    def down_columns(*arguments: Any) -> Tensor:
        other = Attention()
        other.softmax.dim = -2
        return other(*arguments)

    cases = {
        "3 heads, 5 queries, 7 keys and no mask": (q, k, v, None),
        "a mask": (q, k, v, mask),
        "one key/value head for all": (q, k[:, :1], v[:, :1], mask),
    }
    mistakes = {
        "The scores are not divided by √d.": lambda q, *rest: attend(q * 8**0.5, *rest),
        "The scores are divided by d, and should be by √d.": lambda q, *rest: attend(q / 8**0.5, *rest),
        "The softmax runs over the queries. It should run over the keys, the last axis.": down_columns,
        "The heads are jumbled. Move the head axis next to the last before you flatten them.": (
            lambda *given: attend(*given).view(2, 5, 3, 8).transpose(1, 2).reshape(2, 5, 24)
        ),
        "The mask has no effect.": lambda q, k, v, mask: attend(q, k, v),
        "The mask is upside down: true means that a token may read.": (
            lambda q, k, v, mask: attend(q, k, v, None if mask is None else ~mask)
        ),
    }
    compare(answer, attend, cases, mistakes)
    try_backward(answer, (q, k, v, mask))
    if not answer(q, k, v, torch.zeros_like(mask)).isfinite().all():
        raise Wrong("A padding token, which may read nothing, comes out as NaN. Block with -1e30, not -inf.")


def check_see(answer: Function) -> None:
    def right(images: Tensor, model: Pi05) -> Tensor:
        return model.embed_images(images)

    def forget_residuals(model: Any) -> None:
        for block in model.vision.blocks:
            stream: list[Tensor] = []
            for norm, output in [(block.attention_norm, block.out), (block.mlp_norm, block.down)]:
                norm.register_forward_pre_hook(lambda _, given, stream=stream: stream.append(given[0]))
                output.register_forward_hook(lambda _, given, y, stream=stream: y - stream.pop())

    images, model = inputs("p", "p").images, tiny_model()
    cases = {"one camera": (images[:, :1], model), "two cameras": (images, model)}
    mistakes = {
        "The patches do not know their places. Add w.vision.position.": spoiled(
            right, lambda model: model.vision.position.zero_()
        ),
        "Each part's output replaces the tokens. It should be added to them.": spoiled(
            right, forget_residuals
        ),
        "The tower's last norm, w.vision.norm, is missing.": spoiled(
            right, lambda model: model.vision.add_module("norm", nn.Identity())
        ),
        "The tokens still have the tower's width. Pass them through w.projector.": (
            lambda images, model: model.vision(images.flatten(0, 1)).view(2, -1, SIZES.vision_width)
        ),
    }
    _compare_on_weights(answer, right, cases, mistakes)


def check_norm(answer: Function) -> None:
    def right(x: Tensor, module: nn.Module, time: Tensor | None) -> tuple[Tensor, Tensor | int]:
        y, gate = module(x, time)
        return y, 1 if gate is None else gate

    def lower_gain(module: Any) -> None:
        gain = (
            module.modulation.bias[: SIZES.expert_width] if hasattr(module, "modulation") else module.weight
        )
        gain.sub_(1)

    def swap_scale_and_shift(module: Any) -> None:
        for weight in module.parameters() if hasattr(module, "modulation") else ():
            scale, shift, gate = weight.chunk(3)
            weight.copy_(torch.cat([shift, scale, gate]))

    model, x = tiny_model(), 3 * torch.randn(2, 5, SIZES.width) + 1
    cases = {
        "the backbone's weights": (x, model.backbone.norm, None),
        "vectors of zeros": (0 * x, model.backbone.norm, None),
        "a time": (x[..., : SIZES.expert_width], model.expert.norm, torch.randn(2, SIZES.expert_width)),
    }
    mistakes = {
        "The gain is stored minus one. Multiply by 1 + w.weight, or by 1 + scale.": spoiled(
            right, lower_gain
        ),
        "The mean has been subtracted, as in LayerNorm. RMSNorm only divides.": (
            lambda x, *rest: right(x - x.mean(-1, keepdim=True), *rest)
        ),
        "The three parts come in the order scale, shift, gate.": spoiled(right, swap_scale_and_shift),
    }
    _compare_on_weights(answer, right, cases, mistakes)


def check_rope(answer: Function) -> None:
    def right(x: Tensor, positions: Tensor) -> Tensor:
        return rope(x, rotation(positions, x.shape[-1]))

    def neighbours(x: Tensor, positions: Tensor) -> Tensor:
        halves = torch.cat([x[..., 0::2], x[..., 1::2]], dim=-1)
        return torch.stack(right(halves, positions).chunk(2, dim=-1), dim=-1).flatten(-2)

    positions = torch.tensor([[0, 1, 2, 2, 3], [7, 8, 9, 10, 11]])
    mistakes = {
        "Each number is paired with its neighbour. Gemma pairs number i with number i + d/2.": neighbours,
        "The dials turn backwards. Look at the signs of the sines.": lambda x, at: right(x, -at),
        "The tokens are counted from 0. Use the positions that you are given.": (
            lambda x, at: right(x, torch.arange(5)[None])
        ),
        "The dials slow down too gently. The exponent is -2i/d.": (
            lambda x, at: rope(x, rotation(at, 16)[..., :4])
        ),
    }
    case = torch.randn(2, 3, 5, 8), positions
    compare(answer, right, {"3 heads of 8 and 5 tokens": case}, mistakes)
    try_backward(answer, case)


def check_make_mask(answer: Function) -> None:
    def ignoring_padding(real: Tensor, starts: Tensor) -> Tensor:
        return block_mask(torch.ones_like(real), starts)

    starts = torch.tensor([[0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 0, 0]]).bool()
    real = torch.tensor([[1, 1, 0, 1, 1, 1], [1, 1, 1, 1, 1, 0]]).bool()
    cases = {"no padding": (torch.ones_like(real), starts), "some padding": (real, starts)}
    mistakes = {
        "Tokens read later groups, and not earlier ones. The row is the token that asks.": (
            lambda *flags: block_mask(*flags).mT
        ),
        "Tokens cannot read their own group. Compare with <=.": lambda *flags: ~block_mask(*flags).mT,
        "Padding can be read. Block its column, and its row.": ignoring_padding,
        "Padding is hidden, but can still read. Block its row as well.": (
            lambda real, starts: ignoring_padding(real, starts) & real[:, None]
        ),
    }
    compare(answer, block_mask, cases, mistakes)


def check_block(answer: Function) -> None:
    def right(x: Tensor, block: Block, positions: Tensor, mask: Tensor, past: Any, time: Any) -> Any:
        return block(x, rotation(positions, SIZES.head_size), mask, past, time)

    def swap_gate_and_up(block: Block) -> None:
        block.mlp.gate, block.mlp.up = block.mlp.up, block.mlp.gate

    def hold_gates_open(block: Block) -> None:
        for norm in (block.attention_norm, block.mlp_norm):
            norm.register_forward_hook(lambda _, given, output: (output[0], None))

    model, at = tiny_model(), torch.arange(5).expand(2, 5)
    mask = torch.ones(2, 5, 12, dtype=torch.bool).tril(7)
    past = tuple(torch.randn(2, 2, 1, 7, SIZES.head_size))
    x, actions = torch.randn(2, 5, SIZES.width), torch.randn(2, 5, SIZES.expert_width)
    time = torch.randn(2, SIZES.expert_width)
    cases = {
        "a block of the backbone": (x, model.backbone.blocks[0], at, mask[..., 7:], None, None),
        "a past of 7 tokens": (x, model.backbone.blocks[0], at + 7, mask, past, None),
        "a block of the expert": (actions, model.expert.blocks[0], at + 7, mask, past, time),
    }
    mistakes = {
        "The queries and keys are not turned by rope.": lambda x, block, at, *rest: right(
            x, block, 0 * at, *rest
        ),
        "The mask does not reach attention.": (
            lambda x, block, at, mask, *rest: right(x, block, at, torch.ones_like(mask), *rest)
        ),
        "The wrong copy is bent. GELU goes on w.mlp.gate.": spoiled(right, swap_gate_and_up),
        "The MLP has a norm of its own, w.mlp_norm.": spoiled(
            right, lambda block: block.add_module("mlp_norm", block.attention_norm)
        ),
        "The norms' gates go unused. Multiply each part's output by its gate before you add it.": spoiled(
            right, hold_gates_open
        ),
    }
    _compare_on_weights(answer, right, cases, mistakes)


def check_read(answer: Function) -> None:
    def without_padding(result: Any, real: Tensor) -> Any:
        """Nothing reads what a padding token holds, so there a right answer may differ."""
        there = F.pad(real, (2 * SIZES.patches, 0), value=True)[:, None, :, None]
        try:
            hidden, cache, visible = result
            return hidden * real[..., None], [(k * there, v * there) for k, v in cache], visible
        except (TypeError, ValueError, RuntimeError):
            return result  # it has the wrong form, which `compare` will describe

    def theirs(*arguments: Any) -> Any:
        return without_padding(on_weights(answer)(*arguments), real=arguments[2])

    def right(images: Tensor, tokens: Tensor, real: Tensor, written: Tensor, model: Pi05) -> Any:
        prefix = prefix_of(model, Inputs(images, tokens, real, written))
        return without_padding((prefix.hidden, prefix.cache, prefix.visible), real)

    def answer_as_prompt(images: Tensor, tokens: Tensor, real: Tensor, written: Tensor, model: Pi05) -> Any:
        return right(images, tokens, real, torch.zeros_like(written), model)

    def drop_last_norm(model: Pi05) -> None:
        model.backbone.norm.register_forward_hook(lambda _, given, output: (given[0], None))

    model = tiny_model()
    cases = {
        "prompts alone": (*inputs("pppppp", "pppppp"), model),
        "prompts, answers and padding": (*inputs("pppaaa", "ppaa--"), model),
    }
    mistakes = {
        "The text's embeddings are not multiplied by √D.": spoiled(
            right, lambda model: model.backbone.table.div_(SIZES.width**0.5)
        ),
        "The backbone's last norm is missing.": spoiled(right, drop_last_norm),
        "The answer can read ahead, and so could cheat. Each of its tokens starts a group.": (
            lambda *given: (*answer_as_prompt(*given)[:2], right(*given)[2])
        ),
        "The expert could copy from the answer. Leave its tokens out of `visible`.": (
            lambda *given: (*right(*given)[:2], answer_as_prompt(*given)[2])
        ),
    }
    compare(theirs, right, cases, mistakes)
    try_backward(theirs, cases["prompts alone"])


def check_velocity(answer: Function) -> None:
    def right(draft: Tensor, t: Tensor, cache: list[KeyValue], visible: Tensor, model: Pi05) -> Tensor:
        return model.velocity(Prefix(cache, visible, hidden=torch.empty(0)), draft, t)

    def placed(change: Function) -> Function:
        """A mistake in the actions' positions or in their mask."""
        return spoiled(
            right,
            lambda model: model.expert.register_forward_pre_hook(
                lambda _, given: (*given[:2], *change(*given[2:4]), given[4])
            ),
        )

    def cosines_first(model: Pi05) -> None:
        weight = model.expert.time_in.weight
        weight.copy_(weight.roll(SIZES.expert_width // 2, dims=1))

    def one_bend(model: Any) -> None:
        expert = model.expert
        expert.embed_time = lambda t: expert.time_out(
            F.silu(expert.time_in(time_features(t, SIZES.expert_width)))
        )

    def case(*rows: str) -> tuple[Any, ...]:
        prefix = prefix_of(model, inputs(*rows))
        draft = torch.randn(2, SIZES.horizon, SIZES.action_dim)
        return draft, torch.tensor([0.23, 0.07]), prefix.cache, prefix.visible, model

    model, steps, keys = tiny_model(), torch.arange(SIZES.horizon)[None], 2 * SIZES.patches + 6
    cases = {
        "a plain prefix": case("pppppp", "pppppp"),
        "a prefix with hidden tokens": case("ppaaaa", "pp----"),
    }
    mistakes = {
        "The time's sines come first, and then its cosines.": spoiled(right, cosines_first),
        "The time's MLP has a SiLU after each of its two maps.": spoiled(right, one_bend),
        "The actions' positions start from 0. They should carry on from the prefix's.": placed(
            lambda at, mask: (steps, mask)
        ),
        "Hidden tokens take up no position. Count only the visible ones.": placed(
            lambda at, mask: (keys + steps, mask)
        ),
        "The actions are causal. They should all read each other.": placed(
            lambda at, mask: (at, mask.tril(keys))
        ),
        "The actions read the whole cache. They may read only what is visible.": placed(
            lambda at, mask: (at, torch.ones_like(mask))
        ),
    }
    _compare_on_weights(answer, right, cases, mistakes)
