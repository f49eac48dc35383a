"""How a checkpoint's training data was presented."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from pi05_mini.errors import InputError
from pi05_mini.inputs.images import Resize
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.model import flow

Planner = Literal["trained", "experimental"]
IMAGE_PREFIX = "observation.images."  # LeRobot's; a caller may leave it off


@dataclass(frozen=True)
class Conventions:
    """How the training data was presented. The weights cannot tell, and are useless without it."""

    cameras: tuple[str, ...]
    state: Normalizer
    actions: Normalizer
    relative: tuple[int, ...] = ()  # action dimensions that are measured from the current state
    max_tokens: int = 200
    state_in_prompt: bool = True  # false for openpi's LIBERO model, which is told no state at all
    state_padding: int = 0  # LeRobot up to 0.4.4 padded the state to 32 numbers before writing it out
    resize: Resize = "pil"
    letterbox_fill: float = -1.0  # black; LeRobot up to 0.4.4 used -3
    flow_steps: int = flow.STEPS
    play: int | None = None  # steps of a chunk that its makers play before they ask again
    planner: Planner = "trained"  # the released models were published with no prompt for subtasks
    aliases: Mapping[str, str] = field(default_factory=dict, hash=False)  # other name -> camera

    def __post_init__(self) -> None:
        both = range(min(len(self.state.centre), len(self.actions.centre)))
        names = [name for name in self.cameras if isinstance(name, str)]
        valid = {
            "cameras": 0 < len(set(names)) == len(self.cameras),
            "relative": all(i in both for i in self.relative),
            "max_tokens": self.max_tokens in range(1, 8193),
            "state_in_prompt": isinstance(self.state_in_prompt, bool),
            "state_padding": self.state_padding in range(1025),
            "resize": self.resize in get_args(Resize),
            "letterbox_fill": math.isfinite(self.letterbox_fill),
            "flow_steps": self.flow_steps in range(1, 1001),
            "play": self.play is None or self.play > 0,
            "planner": self.planner in get_args(Planner),
            "aliases": set(self.aliases.values()) <= set(names),
        }
        for name, fine in valid.items():
            if not fine:
                raise InputError(f"The setting {name} cannot be {getattr(self, name)!r} for this policy.")

    def camera(self, name: str) -> str:
        """The camera that a caller means. A wrong name must not pass for a missing camera."""
        for spelling in (name, f"{IMAGE_PREFIX}{name}"):
            if (camera := self.aliases.get(spelling, spelling)) in self.cameras:
                return camera
        raise InputError(f"There is no camera {name!r}. This policy has {', '.join(self.cameras)}.")
