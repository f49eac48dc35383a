"""Run in LeRobot's own environment: save its processors, and record what they compute.

record_lerobot.py TOKENIZER.json OUT            the pipelines, with no model
record_lerobot.py TOKENIZER.json OUT WEIGHTS    one observation through the full-size policy
"""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import cases
import numpy as np
import torch
import transformers
from lerobot.configs.types import FeatureType, NormalizationMode, PolicyFeature
from lerobot.policies.pi05.configuration_pi05 import PI05Config
from lerobot.policies.pi05.modeling_pi05 import PI05Policy
from lerobot.policies.pi05.processor_pi05 import make_pi05_pre_post_processors
from safetensors.torch import load_file


def configure(mode, relative):
    modes = {"VISUAL": "IDENTITY", "STATE": mode, "ACTION": mode}
    inputs = {name: PolicyFeature(FeatureType.VISUAL, (3, 480, 640)) for name in cases.CAMERAS}
    config = PI05Config(
        input_features=inputs | {"observation.state": PolicyFeature(FeatureType.STATE, (6,))},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (6,))},
        normalization_mapping={kind: NormalizationMode(name) for kind, name in modes.items()},
        empty_cameras=1,
        device="cpu",
        **({"use_relative_actions": True, "action_feature_names": cases.JOINTS} if relative else {}),
    )
    config.validate_features()
    return config


def processors(config, make=make_pi05_pre_post_processors):
    statistics = {
        feature: {name: torch.from_numpy(values) for name, values in cases.statistics(seed).items()}
        for seed, feature in enumerate(["observation.state", "action"])
    }
    return make(config, statistics)


def observation(state, prompt):
    images = {
        name: torch.from_numpy(image).permute(2, 0, 1) / 255 for name, image in cases.pictures().items()
    }
    return images | {"observation.state": torch.from_numpy(state), "task": prompt}


def record_pipeline(folder, mode, relative):
    config = configure(mode, relative)
    before, after = processors(config)
    shutil.rmtree(folder, ignore_errors=True)
    for part in (config, before, after):
        part.save_pretrained(folder)
    tokens, actions = [], []
    for i, state in enumerate(cases.states()):
        batch = before(observation(state, cases.PROMPTS[i % len(cases.PROMPTS)]))
        tokens.append(batch["observation.language.tokens"][0])
        actions.append(after(torch.from_numpy(cases.chunk()[None, :3, :6]))[0])
    np.savez_compressed(folder / "expected.npz", tokens=np.stack(tokens), actions=np.stack(actions))
    # The pictures are resized by a method of the policy that touches no weights.
    shell = SimpleNamespace(config=config, parameters=lambda: iter([torch.zeros(1)]))
    images, masks = PI05Policy._preprocess_images(shell, batch)
    np.save(folder.parent / "pixels.npy", cases.sample(torch.cat(images)[torch.cat(masks)]))


def record_policy(out, weights):
    """Built without initialisation, on the mapped float32 file: the usual way peaks at 23 GiB."""
    config = configure(*cases.ROBOTS["relative"])
    before, after = processors(config)
    with transformers.initialization.no_init_weights():
        policy = PI05Policy(config)
    policy.load_state_dict(policy._convert_openpi_state_dict(load_file(weights)), assign=True)
    batch = before(observation(cases.states()[0], cases.PROMPTS[0]))
    actions = after(policy.predict_action_chunk(batch, noise=torch.from_numpy(cases.chunk())[None]))[0]
    (out / "full_size_actions.json").write_text(json.dumps(actions.tolist()) + "\n")


if __name__ == "__main__":
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=sys.argv[1], pad_token="<pad>")
    out = Path(sys.argv[2], version("lerobot"))
    # LeRobot asks for PaliGemma's gated tokenizer by name. Both sides get the same small one instead.
    with patch.object(transformers.AutoTokenizer, "from_pretrained", return_value=tokenizer):
        if len(sys.argv) > 3:
            record_policy(out, sys.argv[3])
        else:
            for name, (mode, relative) in cases.ROBOTS.items():
                if not relative or hasattr(PI05Config, "use_relative_actions"):
                    record_pipeline(out / name, mode, relative)
