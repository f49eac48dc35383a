"""Our own format: one folder with the weights, the tokenizer and everything else in pi05.json."""

import json
import tempfile
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import tokenizers
from safetensors.torch import load_file, save_file

from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.inputs.tokenizer import Tokenizer
from pi05_mini.model import Config, Pi05
from pi05_mini.policy import Conventions, Policy

VERSION = 1


def save(policy: Policy, folder: str | PathLike[str]) -> None:
    target = Path(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    settings = {
        "format_version": VERSION,
        "config": asdict(policy.model.config),
        "conventions": asdict(policy.conventions),
        "notes": policy.notes,
    }
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "checkpoint")
        draft.mkdir()
        save_file(policy.model.state_dict(), draft / "model.safetensors")
        policy.tokenizer.backend.save(str(draft / "tokenizer.json"))
        (draft / "pi05.json").write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
        draft.rename(target)


def load(folder: Path) -> Policy:
    settings = json.loads((folder / "pi05.json").read_bytes())
    model = Pi05(Config(**settings["config"]))
    model.load_state_dict(load_file(folder / "model.safetensors"))
    saved = settings["conventions"]
    state, actions = (
        Normalizer(s["mode"], tuple(s["centre"]), tuple(s["spread"]))
        for s in (saved["state"], saved["actions"])
    )
    conventions = Conventions(
        tuple(saved["cameras"]), state, actions, tuple(saved["relative"]), saved["max_tokens"]
    )
    tokenizer = Tokenizer(tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")))
    return Policy(model, tokenizer, conventions, settings["notes"])
