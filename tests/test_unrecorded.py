"""What openpi's files leave out is settled by a preset or the statistics, or else asked for."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi05_mini.checkpoints import PRESETS, inspect, locate
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.statistics import normalizer
from pi05_mini.checkpoints.unrecorded import actions_are_targets
from pi05_mini.cli import main
from pi05_mini.inputs.tokenizer import Tokenizer
from pi05_mini.policy import Policy
from tests.folders import editing, lerobot_folder, shared, with_hollow_release, write_statistics
from tests.tiny import character_tokenizer, frame

JOINTS = ([-30, -100, -95, 40, -20, 1], [50, 80, 90, 100, 20, 65])
TARGETS = ([-31, -101, -97, 39, -20, 0], [52, 79, 90, 101, 21, 68])
OFFSETS = ([-35, -70, -60, -40, -13, 1], [35, 70, 60, 40, 13, 68])


def padded(ranges):
    return [[*column, *[0] * (32 - len(column))] for column in ranges]


@pytest.fixture
def check(tmp_path, capsys):
    with_hollow_release(tmp_path)

    def check(state, actions, *options):
        write_statistics(tmp_path, state, actions)
        main(["check", str(tmp_path), "--json", "--preset", "openpi", "--horizon", "30", *options])
        return json.loads(capsys.readouterr().out)

    return check


def test_targets_are_settled_by_the_statistics(check):
    report = check(JOINTS, TARGETS)
    assert (report["problems"], report["relative"], report["horizon"]) == ([], [], 30)


@pytest.mark.parametrize(("said", "relative"), [("0-4", [0, 1, 2, 3, 4]), ("0,2-3", [0, 2, 3]), ("none", [])])
def test_offsets_stop_it_until_the_user_says(check, said, relative):
    [problem] = check(JOINTS, OFFSETS)["problems"]
    assert "--relative" in problem
    report = check(JOINTS, OFFSETS, "--relative", said)
    assert (report["problems"], report["relative"]) == ([], relative)


def test_a_gripper_alone_settles_nothing(check):
    arm = ([-1] * 6 + [0], [1] * 7)
    assert "--relative" in check(arm, arm)["problems"][0]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.sets(st.integers(0, 6), min_size=1), st.integers(5, 50))
def test_offsets_are_never_taken_for_targets(seed, relative, horizon):
    """Joints that swing about some pose, at any speed, of which any may be relative."""
    rng = np.random.default_rng(seed)
    pose, reach, speed = rng.normal(size=7), rng.uniform(0.2, 1, 7), rng.uniform(0.001, 0.03, 7)
    state = pose + reach * np.sin(speed * np.arange(4000)[:, None])
    chunks = np.stack([state[step : step - horizon - 1] for step in range(1, horizon + 1)])
    offsets = chunks - state[: -horizon - 1] * np.isin(range(7), list(relative))

    def scale(values):
        low, high = np.quantile(values.reshape(-1, 7)[::7], [0.01, 0.99], axis=0)
        return normalizer({"q01": low, "q99": high}, "quantile", "openpi", None)

    assert not actions_are_targets(scale(state), scale(offsets))


def test_a_padded_action_length_and_state_are_asked_for(check):
    idle_gripper = [column[:5] for column in TARGETS]
    statistics = (padded(JOINTS), padded(idle_gripper))
    length, padding = check(*statistics, "--relative", "none")["problems"]
    assert "--action-dim" in length and "--state-padding" in padding
    report = check(*statistics, "--relative", "none", "--action-dim", "6", "--state-padding", "0")
    assert (report["problems"], report["action_dim"], report["state_dim"], report["state_padding"]) == (
        [],
        6,
        6,
        0,
    )


def test_a_state_that_its_robot_padded_is_written_as_openpi_wrote_it(tmp_path):
    write_statistics(with_hollow_release(tmp_path), padded(JOINTS), TARGETS)
    found = inspect(locate(tmp_path), "pi05_base")
    policy = Policy(skeleton(found.config), Tokenizer(character_tokenizer()), found.conventions)
    state = [7, 3, 11, 63, 1, 20.1]
    # openpi's Normalize and PaligemmaTokenizer, on the padded state
    low, high = np.array(padded(JOINTS))
    scaled = (np.pad(state, (0, 26)) - low) / (high - low + 1e-6) * 2 - 1
    bins = np.digitize(scaled, np.linspace(-1, 1, 257)[:-1]) - 1
    [prompt] = policy.prompts(policy.observe({"base_0_rgb": frame()}, state), ["go"])
    assert prompt == f"Task: go, State: {' '.join(map(str, bins))};\nAction: "


@pytest.mark.parametrize(("sample", "padding"), [("libero-finetune", 0), ("padded-state", 32)])
def test_published_statistics_are_not_taken_for_targets(tmp_path, sample, padding):
    shutil.copyfile(
        shared(f"checkpoint-samples/openpi-{sample}.norm_stats.json"), tmp_path / "norm_stats.json"
    )
    source = locate(with_hollow_release(tmp_path))
    [problem] = inspect(source, "pi05_base").problems
    assert "--relative" in problem
    assert inspect(source, replace(PRESETS["pi05_base"], relative=())).conventions.state_padding == padding


def test_a_lerobot_config_around_openpis_weights_settles_nothing(tmp_path):
    stats = write_statistics(tmp_path, JOINTS, OFFSETS)
    assert "--relative" in inspect(locate(lerobot_folder(tmp_path)), "pi05_base", stats).problems[0]


def test_processors_that_contradict_each_other_settle_nothing(tmp_path):
    folder = lerobot_folder(tmp_path, "0.7.1/relative")
    with editing(folder / "policy_postprocessor.json") as processor:
        del processor["steps"][1]
    stats = write_statistics(tmp_path, JOINTS, OFFSETS)
    assert "--relative" in inspect(locate(folder), stats=stats).problems[0]


def test_an_option_needs_a_preset_to_amend(tmp_path, capsys):
    assert main(["check", str(lerobot_folder(tmp_path)), "--action-dim", "6"]) == 1
    assert "--action-dim amends a preset" in capsys.readouterr().err
