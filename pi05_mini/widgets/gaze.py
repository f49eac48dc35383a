"""Where a policy's text tokens look in the picture."""

from collections.abc import Sequence
from typing import Any

import torch
import traitlets
from torch import Tensor

from pi05_mini.kitchen.camera import camera
from pi05_mini.kitchen.world import Scene
from pi05_mini.model import capture
from pi05_mini.policy import Observation, Policy
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.prompt_tokens import prompt_tokens
from pi05_mini.widgets.shipping import image_url, packed


@torch.no_grad()
def attention_to_patches(policy: Policy, observation: Observation, prompts: Sequence[str]) -> Tensor:
    """The weight that each text token gives to each patch, (B, layers, h, T, P). The rest goes to text."""
    with capture(policy.model, "backbone.*.softmax") as seen:
        length = policy.read(observation, prompts).hidden.shape[1]
    return torch.stack([maps[:, :, -length:, :-length] for (maps,) in seen.values()], dim=1)


class Gaze(Figure):
    """One kitchen under each of several commands."""

    command = traitlets.Int(0).tag(sync=True)
    word = traitlets.Int(0).tag(sync=True)  # an index into the prompt's tokens
    head = traitlets.Int(0).tag(sync=True)  # counted through all layers: layer × heads + head

    def __init__(
        self, policy: Policy, scene: Scene, commands: Sequence[str], *, caption: str, **state: Any
    ) -> None:
        observation = camera(policy.model.config.image_size).observe(scene)

        def reading(command: str) -> dict[str, Any]:
            prompts = policy.prompts(observation, [command])
            return {
                "command": command,
                "tokens": prompt_tokens(policy.tokenizer, policy.tokenize(prompts)[0]),
                "weights": packed(attention_to_patches(policy, observation, prompts)[0], bits=16),
            }

        data = {"photo": image_url(camera(360).photos(scene)[0]), "readings": [*map(reading, commands)]}
        super().__init__(data=data, caption=caption, **state)
