"""A file is blamed for what is wrong with it, and never for a library's own failure."""

import json

import huggingface_hub
import numpy as np
import pyarrow as pa
import pytest
import tokenizers

import pi05_mini
from pi05_mini import CheckpointError
from pi05_mini.files import checksum, reading


def ours(expression):
    """Evaluate it as if it stood in the package."""
    names = {"__name__": "pi05_mini.example", "json": json, "np": np, "pa": pa, "tokenizers": tokenizers}
    return eval(compile(expression, "example.py", "eval"), names)


@pytest.mark.parametrize(
    "expression",
    [
        "{}['fps']",
        "[].items()",
        "{}.get(0)[0]",
        "1 / 0",
        "json.loads('{')",
        "pa.table({'a': [1]})['b']",
        "'a' + 1",
    ],
)
def test_bad_contents_are_blamed_on_the_file(expression):
    with pytest.raises(CheckpointError, match=r"^info\.json "), reading("info.json"):
        ours(expression)


@pytest.mark.parametrize(
    "expression",
    [
        "tokenizers.Tokenizer.gone",
        "np.gone",
        "np.linspace(0, 1, gone=2)",
        "np.linspace()",
        "np.pad([1], 1.5)",
    ],
)
def test_a_librarys_failure_passes(expression):
    with pytest.raises((AttributeError, TypeError)), reading("info.json"):
        ours(expression)


def test_a_tokenizers_library_without_our_calls_is_not_a_bad_tokenizer(monkeypatch):
    monkeypatch.setattr(tokenizers, "Tokenizer", type("Tokenizer", (), {}))
    with pytest.raises(AttributeError, match="from_str"):
        pi05_mini.load("kitchen")


def test_a_changed_hub_client_is_not_a_wrong_name(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda: None)
    with pytest.raises(TypeError):
        pi05_mini.load("lab/arm")


def test_the_checksum_is_crc32c(tmp_path):
    (tmp_path / "digits").write_bytes(b"123456789")
    assert checksum(tmp_path / "digits") == "e3069283"  # the algorithm's published check value
