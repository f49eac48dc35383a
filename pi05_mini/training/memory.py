"""Estimate the memory that fine-tuning a large model needs, and find a way to do it that fits."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import psutil
import torch
from torch import nn

from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.errors import InputError
from pi05_mini.model import Config
from pi05_mini.training.modes import Mode
from pi05_mini.training.options import LARGE, Options

GIB = 2**30
RESERVE = 0.8 * GIB  # for a GPU's context and its allocator's slack
MODES: tuple[Mode, ...] = ("full", "lora", "expert")  # from the most memory to the least
# What one pass adds at the released size in 16 bits, in GiB: once, and for each example of three cameras
# and 220 tokens. Rounded up from what `python -m pi05_mini.bench.finetune` computes.
PASS = {"expert": (0.6, 0.35), "lora": (0.65, 0.6), "full": (5.5, 0.6)}
GATHERED = 2.5  # more when sharded: the word table and a block, whole
PASS_TOKENS, TEXT_TOKENS = 3 * 256 + 220, 220
RELEASED = 3_353_433_872  # weights


def capacity(device: torch.device) -> int:
    """All of a device's bytes, and not those that are free, so that one command always makes one choice."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return torch.mps.recommended_max_memory() if device.type == "mps" else psutil.virtual_memory().total


@dataclass(frozen=True)
class Room:
    """A model, and the devices that it is to be trained on."""

    config: Config
    cameras: int
    device: torch.device
    dtype: torch.dtype  # that the device would act in
    processes: int

    def precision(self, mode: Mode) -> torch.dtype:
        """In float16, gradients would underflow on their way through the backbone."""
        return torch.float32 if self.dtype == torch.float16 and mode != "expert" else self.dtype

    def shards(self, mode: Mode) -> int:
        """The other modes train so little that each process can hold it all, and need not ask for any."""
        return self.processes if mode == "full" else 1

    def needed(self, options: Any) -> float:
        """Bytes on each device, for completed options."""
        weights, expert, sides = self._counts
        frozen = 0 if options.mode == "full" else weights - expert
        adapters = options.rank * sides if options.mode == "lora" else 0
        trained = weights - frozen + adapters
        size = self.precision(options.mode).itemsize
        # A trained weight, its gradient and AdamW's two averages are float32. On a CPU the rest is mapped.
        held = 16 * trained / self.shards(options.mode) + (0 if self.device.type == "cpu" else size * frozen)
        once, each = PASS[options.mode]
        once += GATHERED if self.shards(options.mode) > 1 else 0
        length = (self.cameras * self.config.patches + TEXT_TOKENS) / PASS_TOKENS
        examples = min(options.micro_batch, options.batch)
        one_pass = (once + each * examples * length * size / 2) * GIB * weights / RELEASED
        return held + one_pass + RESERVE

    def fits(self, options: Options) -> bool:
        return self.needed(options.completed(large=True)) <= capacity(self.device)

    def fitted(self, options: Options, warnings: list[str]) -> Options:
        """Fill in an open mode and micro-batch with the first that fit, if any do."""
        modes = [options.mode] if options.mode else MODES[MODES.index(LARGE["mode"]) :]
        sizes = [options.micro_batch] if options.micro_batch else [LARGE["micro_batch"], 2, 1]
        for mode, size in product(modes, sizes):
            if self.fits(choice := replace(options, mode=mode, micro_batch=size)):
                if mode != modes[0]:
                    warnings.append(f"The mode {modes[0]} does not fit in memory, so the mode is {mode}.")
                return choice
        return options

    def describe(self, options: Options) -> str:
        done = options.completed(large=True)
        return (
            f"about {self.needed(done) / GIB:.1f} GiB with a micro-batch of {done.micro_batch}, "
            f"and the {self.device.type} device has {capacity(self.device) / GIB:.1f}"
        )

    def refuse_overflow(self, options: Options) -> None:
        if self.fits(options):
            return
        advice = "No mode fits; use a device with more memory."
        for mode in MODES[MODES.index(options.mode or LARGE["mode"]) :]:
            if self.fits(other := self.fitted(replace(options, mode=mode, micro_batch=None), [])):
                advice = f"What fits is --mode {mode} --micro-batch {other.micro_batch}."
                break
        if options.mode == "full":
            advice += " More GPUs would share out a full fine-tune."
        raise InputError(f"The mode {options.mode} needs {self.describe(options)}. {advice}")

    @cached_property
    def _counts(self) -> tuple[int, int, int]:
        """All the weights, the expert's, and the inputs and outputs of the maps that LoRA adapts."""
        model = skeleton(self.config)
        parts = [*model.vision.modules(), model.projector, *model.backbone.modules()]
        sides = sum(sum(part.weight.shape) for part in parts if isinstance(part, nn.Linear))
        weights, expert = (sum(p.numel() for p in whole.parameters()) for whole in (model, model.expert))
        return weights, expert, sides
