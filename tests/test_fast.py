import numpy as np
import pytest

import pi05_mini
from pi05_mini.inputs.fast import Fast, quantize


def walks(seed, count, steps=50, dims=7):
    return np.tanh(np.random.default_rng(seed).normal(0, 0.1, (count, steps, dims)).cumsum(axis=1))


@pytest.mark.parametrize("scale", [0.5, 2, 10, 30])
@pytest.mark.parametrize("shape", [(50, 7), (10, 1), (15, 14)])
def test_the_round_trip_loses_no_more_than_rounding(scale, shape):
    fast = Fast.fit(walks(0, 60, *shape), scale)
    rough = np.random.default_rng(1).uniform(-2, 2, (10, *shape))  # like nothing that it was fitted on
    chunks = np.concatenate([walks(2, 10, *shape), rough, np.zeros((1, *shape)), np.full((1, *shape), -2.0)])
    for chunk, tokens in zip(chunks, fast.encode(chunks), strict=True):
        back = fast.decode(tokens)
        assert np.sqrt(np.mean((back - chunk) ** 2)) <= 0.5 / scale
        assert np.array_equal(quantize(back, scale), quantize(chunk, scale)) and max(tokens, default=0) < 1024


def test_smooth_motion_takes_far_fewer_tokens_than_numbers():
    smooth = np.sin(np.linspace(0, 2, 50)[:, None] + np.random.default_rng(0).normal(size=(400, 1, 7)))
    assert np.mean([len(tokens) for tokens in Fast.fit(smooth[:300]).encode(smooth[300:])]) < 350 / 5


def test_what_cannot_be_coded_is_refused_and_not_dropped():
    fast = Fast.fit(walks(0, 20))
    for bad in (50.0, 1e9, np.nan):
        with pytest.raises(pi05_mini.InputError, match="Normalise"):
            fast.encode(np.full((1, 50, 7), bad))
    with pytest.raises(pi05_mini.InputError, match="50 × 7"):
        fast.encode(np.zeros((1, 10, 7)))
    for tokens in ([5000], [0] * 351):
        with pytest.raises(pi05_mini.InputError, match="do not spell"):
            fast.decode(tokens)
    with pytest.raises(pi05_mini.InputError, match="needs"):
        Fast.fit(walks(0, 20), scale=100)
