"""The pipeline from an observation to a prompt, and from the model's numbers to the robot's."""

import json
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
import tokenizers
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pi05_mini
from pi05_mini import CheckpointError, Error, InputError
from pi05_mini.inputs.prompt import robot_prompt, state_bins
from pi05_mini.inputs.tokenizer import CONTROL, SentencePieceTokenizer, Tokenizer, read_tokenizer
from pi05_mini.model import capture
from tests.folders import shared
from tests.tiny import TINY, character_tokenizer, frame, sentencepiece_model, tiny_policy

GOOD = {"images": {"top": frame()}, "state": [0.0, 3.0, -2.0], "prompt": " Pick_up the\nMug "}
NOISE = np.random.default_rng(0).normal(size=(TINY.horizon, TINY.action_dim))


def prompt_of(policy, cue="Action"):
    return policy.prompts(policy.observe(GOOD["images"], GOOD["state"]), [GOOD["prompt"]], cue)[0]


def test_the_prompts_byte_for_byte():
    assert prompt_of(tiny_policy()) == "Task: Pick up the Mug, State: 128 255 -1;\nAction: "
    assert (
        prompt_of(tiny_policy(state_padding=5))
        == "Task: Pick up the Mug, State: 128 255 -1 128 128;\nAction: "
    )
    assert prompt_of(tiny_policy(state_in_prompt=False)) == "Pick up the Mug\n"
    assert prompt_of(tiny_policy(planner="experimental"), "Subtask") == "Task: pick up the mug. Subtask: "


def test_the_prompt_matches_a_logged_one():
    logged = json.loads(shared("checkpoint-samples/prompt-token-ids.json").read_bytes())["prompt"]
    assert robot_prompt("put the moka pot on the stove", [124, 124, 126, 127, 128, 125, 128, 129]) == logged


@settings(derandomize=True, deadline=None)
@example(-1e-30)
@given(st.floats(-3, 3, width=32) | st.integers(-130, 130).map(lambda i: i / 128))
def test_state_bins_are_numpys(x):
    assert state_bins(torch.tensor([x])).item() == np.digitize(x, np.linspace(-1, 1, 257)[:-1]) - 1


def test_sentencepiece_is_used_as_openpi_uses_it_and_is_saved(tmp_path):
    model = sentencepiece_model()
    reference = sentencepiece.SentencePieceProcessor(model_proto=model)
    policy = replace(tiny_policy(), tokenizer=SentencePieceTokenizer(model))
    policy.save(tmp_path)
    policy = pi05_mini.load(tmp_path)
    with_state = prompt_of(policy)
    assert policy.tokenize([with_state]) == [reference.encode(with_state, add_bos=True)]
    apart = reference.encode("the mug", add_bos=True) + reference.encode("\n")
    assert policy.tokenize(["the mug\n"]) == [apart] != [reference.encode("the mug\n", add_bos=True)]
    assert policy.tokenizer.decode([*apart[1:], 1, 111]) == "the mug\n"


@pytest.mark.parametrize("kind", ["json", "sentencepiece"])
def test_text_never_becomes_a_control_token(kind):
    tokenizer = (
        Tokenizer(character_tokenizer()) if kind == "json" else SentencePieceTokenizer(sentencepiece_model())
    )
    text = "a<eos><bos> <pad></s><s>"
    (ids,) = tokenizer.encode([text])
    assert CONTROL.isdisjoint(ids) and tokenizer.decode(ids) == text


def test_a_vocabulary_that_cannot_spell_a_control_token_refuses_it():
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<pad>": 0, "<eos>": 1, "?": 3}, "?"))
    with pytest.raises(InputError, match="<eos>"):
        Tokenizer(backend).encode(["<eos>"])


def test_a_tokenizer_file_cannot_truncate_or_renumber(tmp_path):
    backend = character_tokenizer()
    backend.enable_truncation(4)
    backend.enable_padding(length=20)
    backend.save(str(tmp_path / "tokenizer.json"))
    assert len(read_tokenizer(tmp_path / "tokenizer.json").encode(["0123456789"])[0]) == 10
    for contents, message in [(sentencepiece_model(bos_id=3), "BOS"), (b"<html>", "not a"), (b"", "empty")]:
        (tmp_path / "tokenizer.model").write_bytes(contents)
        with pytest.raises(CheckpointError, match=message):
            read_tokenizer(tmp_path / "tokenizer.model")


def test_a_missing_camera_costs_nothing_and_equals_a_masked_one():
    policy, images = tiny_policy(), {"wrist": frame()}
    with capture(policy.model, "vision", inputs=True) as seen:
        actions = policy.act(images, GOOD["state"], "go", noise=NOISE)
    assert len(seen["vision"][0]) == 1
    both = policy.observe(images, GOOD["state"])
    masked = policy.denoise(both, policy.prompts(both, ["go"]), torch.tensor(NOISE[None]).float())
    np.testing.assert_allclose(actions, masked[-1, 0], atol=1e-5)


def test_cameras_go_in_the_checkpoints_order():
    policy, a, b = tiny_policy(), frame(1), frame(2)
    given_as = [{"top": a, "wrist": b}, {"wrist": b, "top": a}, {"top": b, "wrist": a}]
    first, reordered, swapped = (policy.act(**GOOD | {"images": x}, noise=NOISE) for x in given_as)
    assert np.array_equal(first, reordered) and not np.allclose(first, swapped, atol=1e-4)


def test_relative_actions_are_measured_from_the_state_and_come_back():
    policy, generator = tiny_policy(relative=(0, 2)), torch.Generator().manual_seed(0)
    actions, state = torch.randn(4, 5, 3, generator=generator), torch.randn(4, 3, generator=generator)
    learnt = policy.to_model(actions, state)
    torch.testing.assert_close(learnt[..., 2], (actions[..., 2] - state[:, 2:] - 2) / 3)
    torch.testing.assert_close(learnt[..., 1], actions[..., 1])
    assert not learnt[..., 3:].any()
    torch.testing.assert_close(policy.to_robot(learnt, state), actions)


def test_the_experimental_planner_reads_its_prompt_causally():
    """Then writing on from a prompt is the same as having been given the longer one."""
    policy = tiny_policy(planner="experimental")
    observation = policy.observe(GOOD["images"], GOOD["state"])
    (answer,) = policy.write(observation, ["Task: "], limit=2)
    (longer,) = policy.write(observation, ["Task: " + policy.tokenizer.decode(answer.tokens[:1])], limit=1)
    torch.testing.assert_close(longer.logits[0], answer.logits[1])
    assert isinstance(policy.plan(**GOOD), str)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": {"top": frame(), "side": frame()}}, "no camera 'side'.*top, wrist"),
        ({"images": {"top": frame(), "above": frame()}}, "twice"),
        ({"images": {"wrist": frame() * 1.0}}, "Camera 'wrist'.*range"),
        ({"images": {}}, "at least one camera"),
        ({"images": frame()}, "dict"),
        ({"state": [0, 0]}, r"shape \(2,\).*\(3,\)"),
        ({"state": [0, float("nan"), 0]}, r"not finite.*nan at \[1\]"),
        ({"state": [0, 0, 1e39]}, "not finite"),
        ({"state": ["1", "2", "3"]}, "numbers"),
        ({"state": None}, "numbers"),
        ({"prompt": " _\n"}, "empty"),
        ({"prompt": ["go"]}, "string, not list"),
        ({"prompt": "go\ud800"}, "Unicode"),
        ({"prompt": "go " * 100}, "200 fit"),
        ({"prompt": "x" * 10**7}, "10,000,000 characters"),
        ({"noise": NOISE[:, :3]}, r"noise has shape \(5, 3\).*\(5, 8\)"),
        ({"noise": NOISE * np.inf}, "noise is not finite"),
        ({"steps": 0}, "flow steps"),
        ({"steps": 2.5}, "flow steps"),
    ],
)
def test_bad_input_is_named(change, message):
    policy = tiny_policy(aliases={"above": "top"})
    for method in [policy.act] + [policy.plan] * (change.keys() <= GOOD.keys()):
        with pytest.raises(InputError, match=message):
            method(**GOOD | change)


def test_an_overflow_is_an_error_and_never_an_action():
    policy = tiny_policy()
    policy.model.backbone.blocks[0].mlp.up.weight.data *= 3e4
    policy.model.half()
    for method in (policy.act, policy.plan):
        with pytest.raises(Error, match=r"not finite.*bfloat16"):
            method(**GOOD)
