"""transformers' π0.5 and PaliGemma with the same weights as ours: references that we did not write."""

import torch
from transformers import PI05Config, PI05ForConditionalGeneration

from pi05_mini.checkpoints import names
from pi05_mini.model import Pi05
from tests.tiny import randomise


def peer_config(config):
    def gemma(width, mlp):
        return {
            "model_type": "gemma",
            "hidden_size": width,
            "intermediate_size": mlp,
            "num_hidden_layers": config.layers,
            "num_attention_heads": config.heads,
            "num_key_value_heads": 1,
            "head_dim": config.head_size,
            "vocab_size": config.vocab_size,
        }

    vision = {
        "model_type": "siglip_vision_model",
        "hidden_size": config.vision_width,
        "intermediate_size": config.vision_mlp,
        "num_hidden_layers": config.vision_layers,
        "num_attention_heads": config.vision_heads,
        "image_size": config.image_size,
        "patch_size": config.patch_size,
        "projection_dim": config.width,
        "vision_use_head": False,
    }
    return PI05Config(
        vlm_config={
            "model_type": "paligemma",
            "text_config": gemma(config.width, config.mlp),
            "vision_config": vision,
            "projection_dim": config.width,
            "hidden_size": config.width,
            "image_token_index": config.vocab_size,
        },
        dit_config=gemma(config.expert_width, config.expert_mlp),
        chunk_size=config.horizon,
        max_action_dim=config.action_dim,
        loss_reduction="none",
    )


def random_peer(config, seed=0):
    return randomise(PI05ForConditionalGeneration(peer_config(config)), seed).eval()


def copy_of(peer, config):
    """Our model with the peer's weights, every one of which must find its place."""
    theirs = {names.respell(name): tensor for name, tensor in peer.state_dict().items()}
    theirs[names.OUTPUT_HEAD] = theirs.pop(names.EMBEDDING)
    model = Pi05(config)
    model.load_state_dict(
        {name: theirs.pop(names.released(name)).view_as(ours) for name, ours in model.state_dict().items()}
    )
    assert not theirs
    return model


def peer_inputs(peer, images, image_mask, tokens, token_mask):
    """transformers wants a placeholder token for each patch of each camera that is present."""
    vlm = peer.config.vlm_config
    patches = (vlm.vision_config.image_size // vlm.vision_config.patch_size) ** 2
    seen = image_mask.repeat_interleave(patches, dim=1)
    return {
        "input_ids": torch.cat([seen * vlm.image_token_id, tokens], dim=1),
        "attention_mask": torch.cat([seen, token_mask], dim=1).long(),
        "pixel_values": images,
        "pixel_attention_mask": image_mask,
    }
