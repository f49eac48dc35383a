"""What openpi's files leave out. The statistics settle some of it, and for the rest the caller is asked."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pi05_mini.checkpoints.description import Description
from pi05_mini.checkpoints.statistics import PADDED, columns, used_length
from pi05_mini.inputs.normalize import Normalizer

ALIKE = 0.3  # half ranges by which the ends of an action's range may differ from its joint's
OFF_CENTRE = 0.5  # half ranges from zero, where the middle of a range of offsets does not lie
ARM = 7  # dimensions for each gripper, which stays absolute even where the joints are relative


def actions_are_targets(state: Normalizer, actions: Normalizer) -> bool:
    """Whether each action covers the range of its joint, and enough of those lie where offsets would not.

    The opposite cannot be told: actions around zero may be offsets to which the state must be added, or
    velocities that the robot takes as they are.
    """
    if state.mode != actions.mode or state.mode == "identity":
        return False
    dims = min(len(state.centre), len(actions.centre))  # only these could be relative
    centre, spread = np.array(state.centre[:dims]), np.array(state.spread[:dims])
    apart = np.abs(np.array(actions.centre[:dims]) - centre) + np.abs(
        np.array(actions.spread[:dims]) - spread
    )
    off_centre = np.abs(centre) > OFF_CENTRE * spread
    return bool((apart <= ALIKE * spread).all() and off_centre.sum() > math.ceil(dims / ARM))


def is_padded(statistics: Mapping[str, Any], scale: Normalizer) -> bool:
    if scale.mode == "identity":
        return False
    pair = columns(statistics, scale.mode)
    return pair.shape[1] == PADDED and used_length(pair) < PADDED


def settle(
    description: Description,
    statistics: Mapping[str, Mapping[str, Any]],
    state: Normalizer,
    actions: Normalizer,
) -> list[str]:
    """Write into the description what the statistics prove. Returns a question for each thing they do not."""
    questions = []
    if description.relative is None and description.exempt is None:
        if actions_are_targets(state, actions):
            description.relative = ()
        else:
            questions.append(
                "Neither its files nor its statistics settle whether the actions are relative to the state. "
                "If it was trained with a delta transform, name those dimensions, as in --relative 0-5; "
                "otherwise pass --relative none. In Python, that is the preset's relative=(0, 1, …) or ()."
            )
    if description.trainer != "openpi":
        return questions

    padded_actions = is_padded(statistics["actions"], actions)
    if padded_actions and description.actions.dims is None:
        questions.append(
            f"The statistics of the actions end in zeros after {len(actions.centre)} dimensions, which may "
            "be padding or joints that never moved. Pass the robot's number of actions as --action-dim, or "
            "as the preset's action_dim."
        )
    if (
        is_padded(statistics["state"], state)
        and description.state_in_prompt
        and description.state_padding is None
    ):
        if not padded_actions:
            # Older statistics pad both. Only a robot's own transform, which precedes the prompt, pads one.
            description.state_padding = PADDED
        else:
            questions.append(
                f"The statistics of the state are padded to {PADDED}, and do not tell whether the prompt's "
                f"state was. If the robot's input transform pads it, pass --state-padding {PADDED}; "
                "otherwise --state-padding 0. In Python, that is the preset's state_padding."
            )
    return questions
