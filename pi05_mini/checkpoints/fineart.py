"""What FineART adds to a LeRobot checkpoint: prompts of its own, and a planner that was trained."""

from pi05_mini.checkpoints import lerobot_files as files
from pi05_mini.checkpoints.description import Description
from pi05_mini.checkpoints.lerobot_files import PolicySettings, Processor, Recipe, Turn
from pi05_mini.checkpoints.settings import require
from pi05_mini.errors import CheckpointError
from pi05_mini.model import Config

TYPE = "fineart_vla"
LOCATIONS = range(256_000, 257_024)  # PaliGemma's tokens for places in a picture
FAST_TOKENS = 1024  # they count down from `fast_skip_tokens` before the vocabulary's end


def describe_prompts(description: Description, config: PolicySettings, before: Processor) -> None:
    require(config, memory_scratchpad=False)
    recipe = before.steps[files.Render].recipe if files.Render in before.steps else config.recipe
    if files.Prompt in before.steps or (recipe is None and files.FineartTokenize not in before.steps):
        return  # it was trained as a plain π0.5
    description.wording = "fineart"
    first_fast = Config.vocab_size - config.fast_skip_tokens - FAST_TOKENS
    description.never_written = (
        first_fast if 0 < first_fast < LOCATIONS.start else LOCATIONS.start,
        LOCATIONS.stop,
    )

    turns = _turns_before_subtask(recipe) if recipe else None
    if turns is None or config.text_loss_weight == 0:
        return
    # At run time only the task is at hand, so a turn that depends on anything else is left out.
    spoken = [(turn.role, _text(turn)) for turn in turns if turn.if_present in (None, "task")]
    if spoken != [("user", "${task}")]:
        raise CheckpointError(
            f"The setting recipe asks for a subtask after {spoken}; only the task alone is implemented."
        )
    description.planner = "trained"


def _turns_before_subtask(recipe: Recipe) -> list[Turn] | None:
    """From the first conversation in which the model learns to write the subtask, as LeRobot picks it."""
    conversations = [recipe] if recipe.messages is not None else (recipe.blend or {}).values()
    for conversation in conversations:
        turns = conversation.messages or []
        for i, turn in enumerate(turns):
            if turn.target and turn.role == "assistant" and "${subtask}" in _text(turn):
                return turns[:i]
    return None


def _text(turn: Turn) -> str:
    if isinstance(turn.content, list):  # blocks of text and pictures; the pictures come in by the cameras
        return "\n".join(str(block.get("text", "")) for block in turn.content if block.get("type") == "text")
    return turn.content or ""
