"""One observation on its way through a policy, stage by stage."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from pi05_mini.inputs.prompt import state_bins
from pi05_mini.policy import Policy
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.shipping import image_url, to_pixels


class Pipeline(Figure):
    """`actions` is the chunk that `policy.act` gave for these images, this state and this prompt."""

    stage = traitlets.Int(1).tag(sync=True)  # 0 picture, 1 state, 2 prompt, 3 actions

    def __init__(
        self,
        policy: Policy,
        images: Mapping[str, Any],
        state: ArrayLike,
        prompt: str,
        actions: ArrayLike,
        *,
        caption: str,
        **settings: Any,
    ) -> None:
        name, picture = next(iter(images.items()))
        observation = policy.observe({name: picture}, state).present()
        square = to_pixels(observation.images[0, 0]).permute(1, 2, 0)
        scaled = policy.conventions.state.normalize(observation.state[0])
        (text,) = policy.prompts(observation, [prompt])
        (ids,) = policy.tokenize([text])
        chunk = observation.state.new_tensor(np.asarray(actions))
        data = {
            "picture": {"url": image_url(picture), "shape": picture.shape[:2]},
            "square": {"url": image_url(square, lossless=True), "side": len(square)},
            "patch": policy.model.config.patch_size,
            "state": {"raw": observation.state[0], "scaled": scaled, "bins": state_bins(scaled)},
            "prompt": {"text": text, "ids": ids, "pieces": policy.tokenizer.pieces(ids)},
            "model": policy.to_model(chunk[None], observation.state)[0, :, : policy.action_dim].T,
            "robot": chunk.T,
            "relative": bool(policy.conventions.relative),
        }
        super().__init__(data=data, caption=caption, **settings)
