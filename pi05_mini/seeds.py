"""Where every random number comes from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Generator

# NumPy cuts keys into 32-bit words and pads them with zeros, so that (2**32, 0) and (0, 1, 0) are one
# stream. A spawn key is kept apart from them, and so can set a whole family of streams aside.
EVALUATION = (0x7E57,)


def seeded(seed: int, device: torch.device | str = "cpu") -> Generator:
    """The stream that PyTorch itself gives for this number."""
    return Generator(device).manual_seed(seed)


def generator(*keys: int) -> Generator:
    """A stream for each combination of keys, such as a run's seed and a step. Closing zeros do not count."""
    return _stream(np.random.SeedSequence(keys))


def evaluation_generator(*keys: int) -> Generator:
    """The same for testing a policy, from a family of streams that training does not draw on."""
    return _stream(np.random.SeedSequence(keys, spawn_key=EVALUATION))


def chooser(rng: Generator) -> random.Random:
    """Python's own generator is the quicker one for picking words."""
    return random.Random(int(torch.randint(2**62, (), generator=rng)))


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that takes no generator, such as a new layer. The caller's own stream is left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _stream(sequence: np.random.SeedSequence) -> Generator:
    return seeded(int(sequence.generate_state(1)[0]))
