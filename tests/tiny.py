"""Small random models, inputs and policies."""

import io
import string

import numpy as np
import sentencepiece
import tokenizers
import torch

from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.inputs.tokenizer import BOS, Tokenizer
from pi05_mini.model import Config, Pi05
from pi05_mini.policy import Conventions, Policy

TINY = Config(
    image_size=16, patch_size=8, vision_width=12, vision_layers=1, vision_heads=2, vision_mlp=20,
    vocab_size=112, width=16, layers=2, heads=2, head_size=8, mlp=24,
    expert_width=8, expert_mlp=12, action_dim=8, horizon=5,
)  # fmt: skip


def randomise(model, seed=0):
    """Gates and norms start at zero, where they would hide most mistakes."""
    generator = torch.Generator().manual_seed(seed)
    for parameter in model.parameters():
        scale = 0.3 if parameter.ndim == 1 else parameter[0].numel() ** -0.5
        parameter.data = torch.randn(parameter.shape, generator=generator) * scale
    return model


def random_inputs(config, seed=0):
    """Three examples: whole, with a gap among the cameras, and with one camera and much padding."""
    generator = torch.Generator().manual_seed(seed)
    images = torch.rand(3, 3, 3, config.image_size, config.image_size, generator=generator) * 2 - 1
    image_mask = torch.tensor([[True, True, True], [True, False, True], [False, True, False]])
    token_mask = torch.arange(9) < torch.tensor([[9], [6], [2]])
    tokens = torch.randint(3, config.vocab_size, (3, 9), generator=generator) * token_mask
    noise = torch.randn(3, config.horizon, config.action_dim, generator=generator)
    return (images, image_mask, tokens, token_mask), noise


def character_tokenizer():
    """One token a character, so that equal ids mean an equal prompt, byte for byte."""
    special = ["<pad>", "<eos>", "<bos>", "<unk>"]
    vocabulary = {piece: i for i, piece in enumerate([*special, *string.printable])}
    backend = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    backend.add_special_tokens(special)
    backend.decoder = tokenizers.decoders.Fuse()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        "<bos> $A", special_tokens=[("<bos>", 2)]
    )
    return backend


def sentencepiece_model(bos_id=BOS):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([string.printable[:95], "Task: pick up the mug"]), model_writer=model,
        model_type="bpe", vocab_size=105, pad_id=0, eos_id=1, bos_id=bos_id, unk_id=5 - bos_id,
        user_defined_symbols=["\n", "g\n"], normalization_rule_name="identity", add_dummy_prefix=False,
        remove_extra_whitespaces=False, character_coverage=1.0, minloglevel=2,
    )  # fmt: skip
    return model.getvalue()


def tiny_policy(**conventions):
    state = Normalizer("quantile", (0.0, 1.0, -1.0), (1.0, 2.0, 0.5))
    actions = Normalizer("mean_std", (0.5, 0.0, 2.0), (0.1, 1.0, 3.0))
    settings = Conventions(**{"cameras": ("top", "wrist"), "state": state, "actions": actions} | conventions)
    return Policy(randomise(Pi05(TINY)), Tokenizer(character_tokenizer()), settings)


def frame(seed=0, height=24, width=32):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)
