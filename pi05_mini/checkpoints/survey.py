"""`inspect` under the name by which fine-tuning calls it."""

from pi05_mini.checkpoints.inspection import Inspection, inspect
from pi05_mini.checkpoints.presets import Preset
from pi05_mini.checkpoints.source import Source
from pi05_mini.files import Location


class Survey(Inspection):
    def __init__(
        self,
        source: Source,
        preset: str | Preset | None = None,
        stats: Location | None = None,
        tokenizer: Location | None = None,
        other_robot: bool = False,
    ) -> None:
        super().__init__(**vars(inspect(source, preset, stats, tokenizer, other_robot=other_robot)))

    def count_tensors(self) -> None:
        """`inspect` has counted them."""
