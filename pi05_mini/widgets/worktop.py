"""What lib/worktop.js and lib/wordbox.js need, for a reader to set out a kitchen and give orders in it."""

import re
from typing import Any

from pi05_mini.kitchen import language, scenes, teacher
from pi05_mini.kitchen.art import PAINT
from pi05_mini.kitchen.scenes import Kitchen
from pi05_mini.kitchen.teacher import ANY
from pi05_mini.kitchen.things import COLOURS, COUNTERS, KINDS
from pi05_mini.seeds import seeded
from pi05_mini.widgets import stage


def learned_words(kitchen: Kitchen) -> list[str]:
    """The words of the goals and subtasks in this kitchen's training data."""
    wordings = slice(None if kitchen.all_wordings else 1)
    goals = language.all_triples() if kitchen.all_goals else [(ANY, ANY, ANY)]
    subtasks = [
        row for row in language.subtask_meanings().values() if kitchen.all_wordings or ANY not in row[:2]
    ]
    texts = [text for goal in goals for text in language.goal_wordings(*goal)[wordings]]
    texts += [text for subtask in subtasks for text in language.subtask_wordings(*subtask)[wordings]]
    texts += [*language.MANNERS[wordings], language.say_subtask((ANY, ANY, teacher.DONE))]
    return sorted(set(re.findall("[a-z]+", " ".join(texts))))


def worktop_data(kitchen: Kitchen) -> dict[str, Any]:
    """For a policy that was trained in this kitchen."""
    return {
        "art": stage.art_for(),
        "names": {"colours": COLOURS, "kinds": KINDS, "counters": COUNTERS},
        "paint": PAINT,
        "learned": {"words": learned_words(kitchen), "counters": list(kitchen.counters)},
        "spots": scenes.anywhere((64,), seeded(0)),  # where an added thing may go
    }
