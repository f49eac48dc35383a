"""The text that the model reads: the task, and the robot's state written out in digits."""

from collections.abc import Sequence
from typing import Literal, get_args

import torch
from torch import Tensor

from pi05_mini.errors import InputError

Design = Literal["replace", "append"]
DESIGNS: tuple[Design, ...] = get_args(Design)
MAX_CHARACTERS = 100_000  # far more than fits in any prompt; longer text is refused unread


def state_bins(state: Tensor) -> Tensor:
    """256 equal bins over [-1, 1]. As in openpi, anything lower becomes -1 and anything higher 255."""
    return (torch.floor(128 * state) + 128).clamp(-1, 255).long()


def clean(text: str) -> str:
    return text.strip().replace("_", " ").replace("\n", " ")


def check_prompt(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"The prompt must be a string, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The prompt is far too long: {len(text):,} characters. Shorten it.")
    if not clean(text).strip():
        raise InputError("The prompt is empty. Say what the robot should do.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The prompt is not valid Unicode at character {error.start}.") from error


def robot_prompt(text: str, bins: Sequence[int], cue: Literal["Action", "Subtask"] = "Action") -> str:
    """With "Action" this is openpi's prompt, byte for byte. The paper does not print its planner's."""
    return f"Task: {clean(text)}, State: {' '.join(map(str, bins))};\n{cue}: "


def stateless_prompt(text: str) -> str:
    """openpi's prompt for a model that is told no state. The newline is tokenized on its own."""
    return f"{clean(text)}\n"


def experimental_subtask_prompt(task: str) -> str:
    """The one wording known to have drawn a fluent subtask from the untouched `pi05_base`.

    It comes from BrunoFANG1/openpi_subtask_generation, which also reads the prompt causally.
    """
    return f"Task: {clean(task).lower()}. Subtask: "


def fineart_subtask_prompt(task: str) -> str:
    """FineART's planner is told no state. Its trainer tidies no text, so neither do we."""
    return f"User: {task}\nAssistant:"


def fineart_action_prompt(subtask: str, bins: Sequence[int]) -> str:
    return f"User: {subtask}, State: {' '.join(map(str, bins))};\n"


def question_prompt(question: str) -> str:
    """A question about a picture, with no robot and so no state."""
    return f"Question: {clean(question)}\nAnswer: "


def command(task: str, subtask: str, design: Design = "replace") -> str:
    """The words that the actions depend on. In the paper (§IV-A) the subtask replaces the task."""
    if design not in DESIGNS:
        raise InputError(f"The design is {design!r}; choose one of {', '.join(DESIGNS)}.")
    return subtask if design == "replace" else f"{task}. Subtask: {subtask}"
