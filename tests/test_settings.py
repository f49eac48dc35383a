"""A field that is absent takes its trainer's default. One that is mistyped or unknown is refused."""

import copy
import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transformers import PI05Config

from pi05_mini import CheckpointError, Config
from pi05_mini.bench.peer import peer_config
from pi05_mini.checkpoints import KITCHEN, inspect, locate
from pi05_mini.checkpoints.sizes import identify, read_sizes
from tests.folders import RECORDED, editing, lerobot_folder, shared, with_hollow_release, write_statistics
from tests.tiny import TINY

# LeRobot was given no more than the features and the device for these, so it wrote its defaults for the rest.
DEFAULTS = ["0.4.4/quantiles", "0.7.1/quantiles", "0.7.1/fineart"]
PROCESSORS = ("policy_preprocessor.json", "policy_postprocessor.json")


def paths(contents, path=()):
    """Of every field and item, at any depth."""
    if isinstance(contents, dict | list):
        for key in contents if isinstance(contents, dict) else range(len(contents)):
            yield (*path, key)
            yield from paths(contents[key], (*path, key))


def changed(contents, path, *value):
    """A copy with this value at the path, or with nothing there."""
    parent = contents = copy.deepcopy(contents)
    for key in path[:-1]:
        parent = parent[key]
    if value:
        parent[path[-1]] = value[0]
    else:
        del parent[path[-1]]
    return contents


def sizes_of(folder):
    return read_sizes(locate(folder), identify(locate(folder)))


@pytest.mark.parametrize("processors", [True, False])
@pytest.mark.parametrize("robot", DEFAULTS)
def test_each_field_of_lerobots_config_can_be_left_out(tmp_path, robot, processors):
    folder = shutil.copytree(RECORDED / robot, tmp_path / "robot")
    stats = next(folder.glob("policy_preprocessor*.safetensors"))
    for file in () if processors else PROCESSORS:
        (folder / file).unlink()

    def read():
        found = inspect(locate(folder), "lerobot-0.4" if robot.startswith("0.4") else "lerobot-0.5", stats)
        return found.config, found.conventions

    whole, expected = json.loads((folder / "config.json").read_bytes()), read()
    assert expected[1].state.mode == "quantile"
    for name in whole.keys() - {"type", "input_features"}:  # the two that have no default to speak of
        (folder / "config.json").write_text(json.dumps(changed(whole, [name])))
        assert read() == expected, name


def test_a_config_with_no_type_or_no_cameras_is_refused(tmp_path):
    folder = lerobot_folder(tmp_path)
    for name in ("input_features", "type"):
        with editing(folder / "config.json") as config:
            del config[name]
        assert name in inspect(locate(folder)).problems[0]


def test_the_gripper_stays_absolute_by_default(tmp_path):
    folder = lerobot_folder(tmp_path, "0.7.1/relative")
    stats = next(folder.glob("policy_preprocessor*.safetensors"))
    for file in PROCESSORS:
        (folder / file).unlink()
    with editing(folder / "config.json") as config:
        del config["relative_exclude_joints"]
    assert inspect(locate(folder), stats=stats).conventions.relative == (0, 1, 2, 3, 4)


def test_each_setting_of_a_step_can_be_left_out(tmp_path):
    folder = shutil.copytree(RECORDED / "0.7.1/quantiles", tmp_path / "robot")
    rules = inspect(locate(folder)).conventions
    for file in PROCESSORS:
        whole = json.loads((folder / file).read_bytes())
        for path in paths(whole):
            if len(path) == 4 and path[2] == "config" and path[3] != "features":
                (folder / file).write_text(json.dumps(changed(whole, path)))
                expected = replace(rules, max_tokens=512) if path[3] == "max_length" else rules
                assert inspect(locate(folder)).conventions == expected, path
        (folder / file).write_text(json.dumps(whole))


def test_each_field_of_transformers_config_takes_the_default_that_it_would(tmp_path):
    def outcome(contents):
        (tmp_path / "config.json").write_text(json.dumps(contents))
        try:
            return sizes_of(tmp_path)
        except CheckpointError as error:
            return str(error)

    seen = set()
    for config in (TINY, Config()):
        whole = json.loads(peer_config(config).to_json_string(use_diff=False))
        for path in paths(whole):
            if path != ("model_type",) and not {"id2label", "label2id"} & set(path):
                partial = changed(whole, path)
                theirs = json.loads(
                    PI05Config.from_dict(copy.deepcopy(partial)).to_json_string(use_diff=False)
                )
                seen.add(expected := outcome(theirs))
                assert outcome(partial) == expected, path
    assert {TINY, Config(), replace(TINY, horizon=50), replace(TINY, mlp=24_576)} <= seen


def test_each_field_of_openpis_config_can_be_left_out(tmp_path):
    variants = {"paligemma_variant": "gemma_2b", "action_expert_variant": "gemma_300m"}
    whole = {"action_dim": 24, "action_horizon": 10, "precision": "bfloat16"} | variants
    for name in whole:
        (tmp_path / "config.json").write_text(json.dumps(changed(whole, [name])))
        action_dim, horizon = 32 if name == "action_dim" else 24, 50 if name == "action_horizon" else 10
        assert sizes_of(tmp_path) == Config(action_dim=action_dim, horizon=horizon)
    (tmp_path / "config.json").write_text(json.dumps(whole | {"paligemma_variant": "gemma_2b_lora"}))
    with pytest.raises(CheckpointError, match="drops the adapters"):
        sizes_of(tmp_path)


@pytest.mark.parametrize(
    ("sample", "name", "dims"), [("base", "pi05_base", 7), ("libero-base", "pi05_libero_base", 8)]
)
def test_the_released_configs_load_under_their_names(tmp_path, sample, name, dims):
    shutil.copyfile(shared(f"checkpoint-samples/lerobot-pi05-{sample}.config.json"), tmp_path / "config.json")
    joints = ([1] * dims, [2] * dims)
    stats = write_statistics(with_hollow_release(tmp_path), joints, ([1] * 7, [2] * 7))
    assert "converted from openpi" in inspect(locate(tmp_path), stats=stats).problems[0]
    found = inspect(replace(locate(tmp_path), repo=f"lerobot/{name}"), stats=stats)
    assert found.problems == []
    assert (found.conventions.state.mode, found.conventions.resize) == ("quantile", "pil")


@pytest.mark.parametrize("robot", ["0.7.1/relative", "0.7.1/fineart"])
def test_an_unknown_setting_in_any_step_is_refused(tmp_path, robot):
    folder = shutil.copytree(RECORDED / robot, tmp_path / "robot")
    for file in PROCESSORS:
        whole = json.loads((folder / file).read_bytes())
        for i, step in enumerate(whole["steps"]):
            (folder / file).write_text(json.dumps(changed(whole, ("steps", i, "config", "clip"), True)))
            problem = inspect(locate(folder)).problems[0]
            assert "clip" in problem and step["registry_name"] in problem
        (folder / file).write_text(json.dumps(whole))


@pytest.mark.parametrize("order", [[0, 1, 3, 2, 4, 5], [0, 1, 2, 3, 3, 4, 5]])
def test_steps_in_another_order_or_twice_are_refused(tmp_path, order):
    folder = lerobot_folder(tmp_path, "0.7.1/relative")
    with editing(folder / PROCESSORS[0]) as processor:
        processor["steps"] = [processor["steps"][i] for i in order]
    assert "twice, or in an order" in inspect(locate(folder)).problems[0]


@pytest.mark.parametrize(
    ("file", "path", "value"),
    [
        ("pi05.json", ("conventions", "cameras"), "top"),
        ("pi05.json", ("conventions", "state_padding"), 32.0),
        ("pi05.json", ("conventions", "flow_steps"), True),
        ("pi05.json", ("conventions", "play"), 500),
        ("pi05.json", ("conventions", "relative"), [0.0]),
        ("pi05.json", ("conventions", "state", "clip"), 1),
        ("pi05.json", ("config", "separate_head"), "no"),
        ("pi05.json", ("config", "layers"), True),
        ("pi05.json", ("config", "dropout"), 0.1),
        ("pi05.json", ("notes",), []),
        ("config.json", ("input_features", "observation.images.front", "type"), "visual"),
        ("config.json", ("use_relative_actions",), "false"),
        ("config.json", ("relative_exclude_joints",), "gripper"),
        ("config.json", ("n_action_steps",), 2.5),
        (PROCESSORS[0], ("steps", 2, "config", "enabled"), "no"),
    ],
)
def test_a_mistyped_value_is_refused_by_name(tmp_path, file, path, value):
    folder = shutil.copytree(KITCHEN, tmp_path / "ours") if file == "pi05.json" else lerobot_folder(tmp_path)
    (folder / file).write_text(json.dumps(changed(json.loads((folder / file).read_bytes()), path, value)))
    [problem] = inspect(locate(folder)).problems
    assert path[-1] in problem


@pytest.mark.parametrize("robot", ["kitchen", "0.7.1/relative", "0.7.1/fineart"])
@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data(), value=st.sampled_from([None, True, -1, 2.5, "top", [], ["a", 1], {"a": {}}]))
def test_no_value_crashes_the_check_or_changes_the_cameras(tmp_path, robot, data, value):
    original = KITCHEN if robot == "kitchen" else RECORDED / robot
    folder = shutil.copytree(original, tmp_path / "copy", dirs_exist_ok=True)
    file = data.draw(st.sampled_from(["pi05.json"] if robot == "kitchen" else ["config.json", *PROCESSORS]))
    whole = json.loads((original / file).read_bytes())
    path = data.draw(st.sampled_from([path for path in paths(whole) if "curve" not in path]))
    (folder / file).write_text(json.dumps(changed(whole, path, value)))
    if rules := inspect(locate(folder)).conventions:
        assert rules.cameras in (("top",), ("observation.images.front", "observation.images.wrist"))
