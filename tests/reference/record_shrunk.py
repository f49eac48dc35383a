"""Run in LeRobot 0.7.1's environment: have it save and run FineART and a PEFT adapter, on a shrunken model.

record_shrunk.py TOKENIZER.json OUT
"""

import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock, patch

import cases
import numpy as np
import torch
import transformers
from lerobot.policies.fineart_vla.configuration_fineart_vla import FineARTVLAConfig
from lerobot.policies.fineart_vla.modeling_fineart_vla import FineARTVLAPolicy
from lerobot.policies.fineart_vla.processor_fineart_vla import make_fineart_vla_pre_post_processors
from lerobot.policies.pi05 import modeling_pi05
from record_lerobot import configure, observation, processors
from standin.standin import uniform, weight

SIZES = SimpleNamespace(**cases.SHRUNK)
TOKENS = "observation.language.tokens"
PALIGEMMA = modeling_pi05.PaliGemmaForConditionalGenerationWithPiGemma


def small_gemma(variant):
    width, mlp = (SIZES.width, SIZES.mlp) if variant == "gemma_2b" else (SIZES.expert_width, SIZES.expert_mlp)
    return modeling_pi05.GemmaConfig(width, SIZES.layers, mlp, SIZES.heads, 1, SIZES.head_size)


def small_paligemma(config):
    vision = config.vision_config
    vision.hidden_size, vision.intermediate_size = SIZES.vision_width, SIZES.vision_mlp
    vision.num_hidden_layers, vision.num_attention_heads = SIZES.vision_layers, SIZES.vision_heads
    vision.projection_dim = SIZES.width
    return PALIGEMMA(config=config)


def released(name):
    """The weights are seeded by name, and recent transformers drop one level from the vision tower's."""
    return re.sub(
        r"vision_tower\.(vision_model\.)?", "vision_tower.vision_model.", name.removeprefix("model.")
    )


def seeded(kind, config, one_table):
    with (
        patch.object(modeling_pi05, "get_gemma_config", small_gemma),
        patch.object(modeling_pi05, "PaliGemmaForConditionalGenerationWithPiGemma", small_paligemma),
    ):
        policy = kind(config)
    state = {name: weight(released(name), t.shape, 0).float() for name, t in policy.state_dict().items()}
    head = state["model.paligemma_with_expert.paligemma.lm_head.weight"]
    if one_table:
        state["model.paligemma_with_expert.paligemma.model.language_model.embed_tokens.weight"] = head.clone()
    else:
        head[cases.TEMPTING] *= 4
    policy.load_state_dict(state, assign=True)
    return policy.eval()


def save(folder, *parts):
    shutil.rmtree(folder, ignore_errors=True)
    for part in parts:
        part.save_pretrained(folder)


def chunk(policy, before, after):
    batch = before(observation(cases.states()[0], cases.PROMPTS[0]))
    return after(policy.predict_action_chunk(batch, noise=torch.from_numpy(cases.chunk())[None]))[0]


def record_fineart(folder):
    plain = configure("QUANTILES", False)
    config = FineARTVLAConfig(
        input_features=plain.input_features, output_features=plain.output_features, device="cpu"
    )
    fast = Mock(save_pretrained=Path.mkdir)  # FAST's tokenizer, which only training uses
    with patch.object(transformers.AutoProcessor, "from_pretrained", return_value=fast):
        before, after = processors(config, make_fineart_vla_pre_post_processors)
    save(folder, config, before, after)
    states = cases.states()
    acting = [before(observation(state, cases.PROMPTS[i % 3]))[TOKENS][0] for i, state in enumerate(states)]
    questions = [
        before(observation(states[0], task) | {"query_kind": "next_subtask", "query_text": task})
        for task in cases.PROMPTS
    ]
    policy = seeded(FineARTVLAPolicy, config, one_table=False)
    listener = Mock(eos_token_id=1, all_special_ids=[])
    policy.select_message(questions[0], tokenizer=listener, max_new_tokens=12, suppress_loc_tokens=True)
    np.savez_compressed(
        folder / "expected.npz",
        acting=np.stack(acting),
        planning=np.stack([batch[TOKENS][0] for batch in questions]),
        written=listener.decode.call_args.args[0],
        actions=chunk(policy, before, after),
    )


def record_adapter(folder):
    config = configure("QUANTILES", False)
    config.pretrained_path = "lerobot/pi05_base"
    before, after = processors(config)
    policy = seeded(modeling_pi05.PI05Policy, config, one_table=True)
    adapted = policy.wrap_with_peft(peft_cli_overrides={"method_type": "LORA", "r": 4, "lora_alpha": 6})
    for name, parameter in adapted.named_parameters():
        if parameter.requires_grad:
            parameter.copy_(0.2 * uniform(name, parameter.shape, 0))
    save(folder, config, before, after)
    adapted.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink()
    np.savez_compressed(folder / "expected.npz", actions=chunk(adapted, before, after))


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=sys.argv[1], pad_token="<pad>", eos_token="<eos>"
    )
    with patch.object(transformers.AutoTokenizer, "from_pretrained", return_value=tokenizer):
        record_adapter(Path(sys.argv[2], "0.7.1/adapter"))
        record_fineart(Path(sys.argv[2], "0.7.1/fineart"))
