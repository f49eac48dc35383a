"""Find a checkpoint's tokenizer: where the caller says, in the checkpoint, or where openpi gets it."""

import hashlib
from pathlib import Path

import huggingface_hub
import torch

from pi05_mini.checkpoints.source import TOKENIZERS, Source
from pi05_mini.errors import CheckpointError
from pi05_mini.files import Location
from pi05_mini.inputs.tokenizer import Tokenizer, read_tokenizer
from pi05_mini.model import Config

PALIGEMMA_URL = "https://storage.googleapis.com/big_vision/paligemma_tokenizer.model"
PALIGEMMA_SHA256 = "8986bb4f423f07f8c7f70d0dbe3526fb2316056c17bae71b1ea975e77a168fc6"


def find_tokenizer(
    source: Source, config: Config, given: Location | None, named: str | None
) -> Tokenizer | None:
    """None means that PaliGemma's is needed, and is not at hand. `named` is what the checkpoint calls it."""
    place = source.file(".") if given is None else Path(given).expanduser()
    candidates = [place, *(place / name for name in TOKENIZERS)]
    path = next((path for path in candidates if path.is_file()), None)
    if path is None:
        if given is None and config.vocab_size == Config.vocab_size and "paligemma" in (named or "paligemma"):
            return None
        raise CheckpointError(
            f"There is no tokenizer at {place}. Pass a tokenizer.json or a SentencePiece model as tokenizer"
            + (f"; the checkpoint calls its own {named!r}." if named else ".")
        )
    tokenizer = read_tokenizer(path)
    if len(tokenizer) > config.vocab_size + 1:  # transformers adds <image>, which has no embedding
        raise CheckpointError(f"{path} has {len(tokenizer)} tokens, and the model {config.vocab_size}.")
    return tokenizer


def paligemma_tokenizer() -> Tokenizer:
    """Download it once (4 MB, no account needed) into Hugging Face's cache. The Gemma terms apply to it."""
    path = huggingface_hub.cached_assets_path("pi05_mini") / "paligemma_tokenizer.model"
    if not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() != PALIGEMMA_SHA256:
        try:
            if huggingface_hub.constants.HF_HUB_OFFLINE:
                raise OSError("HF_HUB_OFFLINE is set")
            torch.hub.download_url_to_file(PALIGEMMA_URL, str(path), PALIGEMMA_SHA256, progress=False)
        except (OSError, RuntimeError) as error:
            raise CheckpointError(
                f"PaliGemma's tokenizer could not be fetched from {PALIGEMMA_URL} ({error}). "
                "Get that file another way, and pass its path as tokenizer."
            ) from error
    return read_tokenizer(path)
