"""`pi05-mini check`, on our own folders and on other people's files at full size."""

import json
import shutil

import pytest

from pi05_mini.cli import main
from tests.folders import lerobot_folder, shared, with_hollow_release
from tests.tiny import tiny_policy


@pytest.fixture
def check(capsys):
    def check(*arguments):
        code = main(["check", *map(str, arguments), "--json"])
        report = json.loads(capsys.readouterr().out)
        assert code == bool(report["problems"])
        return report

    return check


def test_a_sound_checkpoint_is_described(tmp_path, check, capsys):
    tiny_policy().save(tmp_path)
    report = check(tmp_path)
    assert (report["cameras"], report["state_dim"], report["action_dim"]) == (["top", "wrist"], 3, 3)
    assert (report["normalization"], report["problems"]) == ("state quantile, actions mean_std", [])
    assert main(["check", str(tmp_path)]) == 0
    assert "top, wrist" in capsys.readouterr().out


def test_all_problems_are_listed_at_once(tmp_path, check):
    folder = lerobot_folder(tmp_path, "0.4.4/mean_std")
    (folder / "policy_preprocessor_step_2_normalizer_processor.safetensors").unlink()
    (folder / "model.safetensors").unlink()
    report = check(folder)
    assert (report["state_dim"], report["normalization"]) == (6, "mean_std")
    for problem, word in zip(report["problems"], ["preset", "step_2", "model.safetensors"], strict=True):
        assert word in problem


def test_an_absent_folder_takes_one_line(tmp_path, capsys):
    assert main(["check", str(tmp_path / "absent")]) == 1
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("sample", "preset", "expected"),
    [
        ("lerobot-libero-finetuned", [], (["image", "image2"], 8, 7, "mean_std", 50, "lerobot-0.4")),
        ("lerobot-so101-finetune", [], (["front", "wrist"], 6, 6, "quantile", 50, "lerobot-0.5")),
        (
            "openpi-pytorch",
            ["--preset", "pi05_libero"],
            (["base_0_rgb", "left_wrist_0_rgb"], 8, 7, "quantile", 10, "openpi"),
        ),
    ],
)
def test_published_configs_with_the_released_tensor_list(tmp_path, check, sample, preset, expected):
    samples = shared("checkpoint-samples")
    with_hollow_release(tmp_path)
    shutil.copyfile(samples / f"{sample}.config.json", tmp_path / "config.json")
    report = check(tmp_path, *preset)
    cameras = [name.removeprefix("observation.images.") for name in report["cameras"]]
    keys = ("state_dim", "action_dim", "normalization", "horizon", "trainer")
    assert (cameras, *(report[key] for key in keys)) == expected
    assert report["tensors"] == 811  # all but the expert's dead head
    (problem,) = report["problems"]
    assert "no statistics" in problem

    report = check(tmp_path, *preset, "--stats", samples / "openpi-libero-finetune.norm_stats.json")
    assert len(report["problems"]) == (2 if "so101" in sample else 0)  # LIBERO's lengths are not the SO-101's


def test_a_folder_above_the_checkpoint_points_to_it(tmp_path, check):
    tiny_policy().save(tmp_path / "checkpoints/last")
    [problem] = check(tmp_path)["problems"]
    assert "holds no checkpoint" in problem and "checkpoints/last" in problem
