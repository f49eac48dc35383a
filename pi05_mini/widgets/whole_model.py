"""The whole model in one picture, from pixels and words to actions."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets
from numpy.typing import ArrayLike

from pi05_mini.errors import InputError
from pi05_mini.policy import Policy
from pi05_mini.seeds import seeded
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.model_boxes import BOXES, CHAPTERS, Box
from pi05_mini.widgets.model_sizes import Sizes, released_sizes, sizes
from pi05_mini.widgets.model_values import Contents, contents, decide
from pi05_mini.widgets.notebook import code_of, file_of, highlighted
from pi05_mini.widgets.shipping import image_url, to_pixels


def listing(function: Callable[..., Any]) -> dict[str, str]:
    return {
        "name": function.__qualname__,
        "path": file_of(function),
        "markup": highlighted(code_of(function), nowrap=True),
    }


def box_data(box: Box, inside: Contents) -> dict[str, Any]:
    return {
        **box._asdict(),
        **inside._asdict(),
        "code": [listing(function) for function in box.code],
        "chapters": [{"number": n, "file": CHAPTERS[n][0], "title": CHAPTERS[n][1]} for n in box.chapters],
    }


def model_data(measured: Sizes) -> dict[str, Any]:
    return {**measured._asdict(), "total": sum(measured.parameters.values())}


class WholeModel(Figure):
    """`policy` is a kitchen's. `images`, `state` and `task` are what its `plan` takes."""

    model = traitlets.Enum(["ours", "released"], "ours").tag(sync=True)  # whose shapes and sizes show
    opened = traitlets.Enum(["", *BOXES], "").tag(sync=True)  # the box that is open, if any

    def __init__(
        self,
        policy: Policy,
        images: Mapping[str, Any],
        state: ArrayLike,
        task: str,
        *,
        caption: str,
        **settings: Any,
    ) -> None:
        if (len(policy.cameras), policy.action_dim) != (1, 3):
            raise InputError(
                "This figure draws a kitchen policy, with one camera and actions of three numbers. "
                f"This policy has {len(policy.cameras)} and {policy.action_dim}."
            )
        observation = policy.observe(images, state)
        decision = decide(policy, observation, task, policy.noise(1, seeded(0)))
        inside = contents(policy, observation, decision)
        ours = sizes(policy.model, len(policy.cameras), len(decision.tokens[1]))
        ours.shapes["state"] = [(policy.state_dim, "numbers")]
        pixels = to_pixels(observation.images[0, 0]).permute(1, 2, 0)
        data = {
            "picture": image_url(pixels, lossless=True),
            "boxes": {name: box_data(box, inside[name]) for name, box in BOXES.items()},
            "models": {"ours": model_data(ours), "released": model_data(released_sizes())},
        }
        super().__init__(data=data, caption=caption, **settings)
