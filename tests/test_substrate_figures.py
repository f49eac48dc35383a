"""What the figures of chapters 1 to 4 compute, against the model itself and PyTorch's own counts."""

from dataclasses import replace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode
from transformers import GemmaConfig
from transformers.models.gemma.modeling_gemma import GemmaAttention

import pi05_mini
from pi05_mini.kitchen import scenes
from pi05_mini.kitchen.camera import camera
from pi05_mini.model import Config, capture
from pi05_mini.model.gemma import Block, RMSNorm, rotation
from pi05_mini.runtime.driver import attention_to_patches
from pi05_mini.widgets.block_path import token_path
from pi05_mini.widgets.layer_numbers import layer_cost
from pi05_mini.widgets.mask_grid import whole_mask
from pi05_mini.widgets.prompt_tokens import prompt_tokens
from pi05_mini.widgets.stack import summary


@pytest.fixture(scope="module")
def policy():
    return pi05_mini.load("kitchen")


@pytest.fixture(scope="module")
def view():
    return camera().observe(scenes.reset(scenes.SMALL, 1, torch.Generator().manual_seed(0)))


def test_only_the_numbers_after_the_cue_are_state(policy):
    (ids,) = policy.tokenize(["Task: wash 2 mugs, State: 10 20 30;\nAction: "])
    tokens = prompt_tokens(policy.tokenizer, ids)
    assert [token["text"] for token in tokens if token["role"] == "state"] == ["10", "20", "30"]


def test_attention_to_patches_is_the_text_rows_and_image_columns(policy, view):
    prompts, config = policy.prompts(view, ["pick up the red mug"]), policy.model.config
    with capture(policy.model, "backbone.blocks.0.attention.softmax") as seen:
        weights = attention_to_patches(policy, view, prompts)
    ((first,),) = seen.values()
    assert weights.shape == (1, config.layers, config.heads, len(policy.tokenize(prompts)[0]), config.patches)
    assert torch.equal(weights[:, 0], first[:, :, config.patches :, : config.patches])


@torch.no_grad()
def test_a_tokens_path_adds_up_and_ends_in_the_models_output(policy, view):
    model, prefix = policy.model, policy.read(view, policy.prompts(view, ["tidy up"], "Subtask"))
    path = token_path(model, prefix, 300)
    entering, norm, attention, middle, second_norm, mlp, leaving = path.unbind(1)
    assert torch.equal(entering[0], model.backbone.embed(torch.tensor(300)))
    assert torch.equal(entering[1:], leaving[:-1])
    assert torch.equal(entering + attention, middle) and torch.equal(middle + mlp, leaving)
    block = model.backbone.blocks[0]
    torch.testing.assert_close(norm[0], block.attention_norm(entering[0])[0])
    torch.testing.assert_close(second_norm[0], block.mlp_norm(middle[0])[0])
    hidden = model.extend(prefix, torch.tensor([300])).hidden
    torch.testing.assert_close(model.backbone.norm(leaving[-1])[0], hidden.flatten())


def test_a_stack_may_fade_or_overflow():
    streams = torch.tensor([2.0, 1e30, 0, torch.inf, torch.nan])[:, None, None].expand(-1, 2, 4)
    assert summary(streams)["sizes"] == [2, pytest.approx(1e30), 0, None, None]


@pytest.mark.parametrize(
    ("config", "tokens"), [(Config(), 968), (replace(Config(), width=256, mlp=1024), 64)]
)
def test_layer_cost_agrees_with_pytorchs_count(config, tokens):
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        block = Block(config, config.width, config.mlp, RMSNorm)
        turn = rotation(torch.arange(tokens)[None], config.head_size)
        mask = torch.ones(1, tokens, tokens, dtype=torch.bool)
        _, cache = block(torch.empty(1, tokens, config.width), turn, mask)
    cost = layer_cost(config, tokens)
    assert cost.projections + cost.mlp == sum(p.numel() for p in block.parameters() if p.ndim == 2)
    assert cost.projection_flops + cost.mlp_flops + cost.mixing_flops == counter.get_total_flops()
    assert cost.cache_bytes == sum(part.bfloat16().nbytes for part in cache)


@pytest.mark.parametrize("key_heads", [1, 2, 8])
def test_more_key_heads_cost_what_they_do_in_transformers(key_heads):
    sizes = GemmaConfig(hidden_size=2048, num_attention_heads=8, head_dim=256, num_key_value_heads=key_heads)
    with torch.device("meta"):
        theirs = GemmaAttention(sizes, layer_idx=0)
    cost = layer_cost(Config(), 10, key_heads)
    assert cost.projections == sum(p.numel() for p in theirs.parameters())
    assert cost.cache_bytes == 2 * 10 * (theirs.k_proj.out_features + theirs.v_proj.out_features)


@pytest.mark.parametrize(
    ("text", "padding", "generated", "action"), [(3, 2, 4, 5), (1, 0, 0, 2), (2, 3, 1, 1)]
)
@torch.no_grad()
def test_the_whole_mask_is_where_the_model_puts_weight(policy, view, text, padding, generated, action):
    model = pi05_mini.Pi05(policy.model.config)  # untrained, so that no allowed weight rounds to zero
    written = ["text"] * text + ["padding"] * padding + ["generated"] * generated
    kinds = ["image"] * model.config.patches + written + ["action"] * action
    real, answer = torch.tensor([[[kind != "padding", kind == "generated"] for kind in written]]).unbind(-1)
    with capture(model, "backbone.blocks.0.*.softmax", "expert.blocks.0.*.softmax") as seen:
        prefix = model.read(view.images, view.image_mask, torch.full_like(real.long(), 9), real, answer)
        model.velocity(prefix, torch.zeros(1, action, model.config.action_dim), torch.ones(1))
    backbone, expert = (maps[0, 0] > 0 for (maps,) in seen.values())
    used = torch.cat([torch.nn.functional.pad(backbone, (0, action)), expert])
    used[[kind == "padding" for kind in kinds]] = False
    assert torch.equal(whole_mask(kinds), used)
