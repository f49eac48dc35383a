"""A fine-tune that cannot fit says so before any download, and one that is left open is made to fit."""

import pytest
import torch

from pi05_mini import Config, InputError
from pi05_mini.datasets import Dataset
from pi05_mini.runtime import fast
from pi05_mini.training import finetune, memory
from pi05_mini.training.finetune import Finetune, Options
from pi05_mini.training.memory import GIB, RESERVE, Room

CARDS = {"T4": (14.56, torch.float16), "L4": (22.0, torch.bfloat16), "H100": (79.1, torch.bfloat16)}


def room(monkeypatch, card, processes=1):
    gib, dtype = CARDS[card]
    monkeypatch.setattr(memory, "capacity", lambda device: gib * GIB)
    return Room(Config(), 3, torch.device("cuda"), dtype, processes)


@pytest.mark.parametrize(
    ("card", "mode", "size"), [("T4", "expert", 2), ("L4", "lora", 4), ("H100", "lora", 4)]
)
def test_what_is_left_open_is_chosen_to_fit(monkeypatch, card, mode, size):
    warnings = []
    options = room(monkeypatch, card).fitted(Options(), warnings)
    assert (options.mode, options.micro_batch) == (mode, size)
    assert bool(warnings) == (mode != "lora")


@pytest.mark.parametrize(
    ("card", "options", "advice"),
    [
        ("T4", Options("lora"), "--mode expert --micro-batch 2"),
        ("L4", Options("full"), "--mode lora --micro-batch 4. More GPUs"),
        ("L4", Options("lora", micro_batch=32), "--mode lora --micro-batch 4"),
    ],
)
def test_what_was_asked_for_is_refused_with_what_would_fit(monkeypatch, card, options, advice):
    with pytest.raises(InputError, match=rf"needs about \d\d\.\d GiB.*{advice}"):
        room(monkeypatch, card).refuse_overflow(options)


@pytest.mark.parametrize(
    ("mode", "processes", "computed"),
    [("expert", 1, 13.8), ("lora", 1, 15.3), ("full", 1, 56.3), ("full", 4, 21.3)],
)
def test_the_estimate_is_a_little_above_the_manuals_figures(monkeypatch, mode, processes, computed):
    needed = room(monkeypatch, "H100", processes).needed(Options(mode).completed(large=True))
    assert computed <= (needed - RESERVE) / GIB < 1.1 * computed


def test_no_weight_is_read_for_a_run_that_cannot_fit(base, arm, monkeypatch):
    monkeypatch.setattr(fast, "LARGE", 0)
    monkeypatch.setattr(memory, "capacity", lambda device: GIB // 2)
    monkeypatch.setattr(finetune, "load_model", None)
    job = Finetune(base, Dataset(arm), Options(cameras={"wrist": "wrist"}))
    assert job.summary()["memory"].endswith("has 0.5")
    with pytest.raises(InputError, match="No mode fits"):
        job.begin()
