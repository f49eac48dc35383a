"""The stand-in as a float32 Orbax folder, whose largest array is one chunk of 4.5 GiB. Linux only.

It is written once, as standin-orbax in the folder that PI05_STANDINS names. That takes 14 GiB of memory.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pi05_mini
from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.weights import widen_on_use
from pi05_mini.model import Config
from tests.orbax_folders import jax_arrays, write_orbax
from tests.reference.full_size import assert_within, outputs
from tests.reference.standin.standin import released_shapes, weight


def with_noise_below_bfloat16(arrays):
    """Trained numbers hardly compress. Rounding to bfloat16 takes this noise off again."""
    rng = np.random.default_rng(0)
    for name, array in arrays:
        for part in np.array_split(array.reshape(-1).view(np.uint32), 64):
            part |= rng.integers(2**15, size=len(part), dtype=np.uint32)
        yield name, array


@pytest.fixture(scope="module")
def folder():
    folder = Path(os.environ["PI05_STANDINS"], "standin-orbax").resolve()
    if not (folder / "params/_METADATA").exists():
        shutil.rmtree(folder, ignore_errors=True)
        shapes = released_shapes()
        arrays = jax_arrays(Config(), lambda ours: weight(name := names.released(ours), shapes[name], seed=0))
        write_orbax(folder, with_noise_below_bfloat16(arrays))
    return folder


def test_it_loads_in_six_gibibytes(folder):
    report = json.loads(subprocess.check_output([sys.executable, "-m", "pi05_mini.bench.load", folder]))
    print(f"\n{report}")
    assert report["loading_anonymous_gib"] <= 6


def test_it_agrees_with_lerobot(folder):
    model = pi05_mini.load_model(folder)
    for parameter in model.parameters():
        parameter.data = parameter.data.bfloat16()
    model = widen_on_use(model)
    for key, pair in outputs(model, "two_cameras").items():
        assert_within(2e-4, *pair, f"two_cameras.{key}, from Orbax")
