"""A state in other units is refused. One joint that strays is not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi05_mini import Error, InputError
from pi05_mini.inputs.normalize import Normalizer
from pi05_mini.inputs.units import refuse_other_units
from pi05_mini.runtime.serving import Client, Server
from tests.tiny import frame, tiny_policy

LOW, HIGH = np.array([[-30, -100, 20, 40, -20, 1], [50, -10, 90, 100, 20, 65]])  # an arm, in degrees
POSE = np.array([25.0, -60, 45, 70, 5, 30])


def scale(factor=1.0, mode="quantile"):
    spread = factor * (HIGH - LOW) / (2 if mode == "quantile" else 4.66)
    return Normalizer(mode, tuple(factor * (LOW + HIGH) / 2), tuple(spread))


@pytest.mark.parametrize("mode", ["quantile", "mean_std"])
@pytest.mark.parametrize(("trained", "given"), [(np.pi / 180, 1), (1, np.pi / 180), (0.001, 1), (1, 0.001)])
def test_degrees_radians_metres_and_millimetres_are_told_apart(trained, given, mode):
    refuse_other_units(trained * POSE, scale(trained, mode))
    with pytest.raises(InputError, match=r"other units.*number . is"):
        refuse_other_units(given * POSE, scale(trained, mode))


@settings(max_examples=300, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(0, 5), st.floats(-1e9, 1e9))
def test_one_joint_may_read_anything(seed, joint, reading):
    state = np.random.default_rng(seed).uniform(LOW - 10, HIGH + 10)
    state[joint] = reading
    refuse_other_units(state, scale())


def test_zeros_idle_joints_and_unscaled_states_pass():
    refuse_other_units(np.zeros(6), scale())
    refuse_other_units(
        np.array([0, 0, 0.1, 0.1, 5]), Normalizer("quantile", (0,) * 5, (1, 1, 0.001, 1, 1e-8))
    )
    refuse_other_units(POSE, Normalizer("identity", (0,) * 6, (1,) * 6))


def test_acting_planning_and_serving_refuse_it_and_training_does_not():
    policy, observation = tiny_policy(), {"images": {"top": frame()}, "state": [100, 200, 50], "prompt": "go"}
    for call in (policy.act, policy.plan):
        with pytest.raises(InputError, match="number 0 is 100 where training had -1 to 1"):
            call(**observation)
    with Server(policy) as server, Client(server.url) as client, pytest.raises(Error, match="other units"):
        client.infer(observation)
    [prompt] = policy.prompts(policy.observe(observation["images"], observation["state"]), ["go"])
    assert "255 255 255" in prompt
    assert tiny_policy(state_in_prompt=False).act(**observation).shape == (5, 3)  # it reads no state
