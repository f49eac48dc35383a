"""Read what a LeRobot checkpoint says of its robot, from config.json and its two processors."""

from collections.abc import Collection
from typing import Any

from pi05_mini.checkpoints.description import Description, Feature
from pi05_mini.checkpoints.presets import Trainer
from pi05_mini.checkpoints.source import Source, require
from pi05_mini.errors import CheckpointError
from pi05_mini.files import reading
from pi05_mini.inputs.normalize import Mode

PREPROCESSOR, POSTPROCESSOR = "policy_preprocessor.json", "policy_postprocessor.json"
MODES: dict[str, Mode] = {
    "QUANTILES": "quantile",
    "QUANTILE10": "quantile10",
    "MEAN_STD": "mean_std",
    "MIN_MAX": "min_max",
    "IDENTITY": "identity",
}
PROMPT_STEP = "pi05_prepare_state_tokenizer_processor_step"
RELATIVE_STEPS = ("relative_actions_processor", "delta_actions_processor")  # one step, under two names
STEPS_BEFORE = (
    *("rename_observations_processor", "to_batch_processor", "normalizer_processor", PROMPT_STEP),
    *("tokenizer_processor", "device_processor", *RELATIVE_STEPS),
)
STEPS_AFTER = ("unnormalizer_processor", "absolute_actions_processor", "device_processor")
# New fields arrive with every version. A switch that we do not know may not be on.
KNOWN_SWITCHES = ("use_amp", "use_peft", "use_relative_actions")


def read_lerobot(source: Source) -> Description:
    config = source.json(source.config)
    before, after = _steps(source, PREPROCESSOR, STEPS_BEFORE), _steps(source, POSTPROCESSOR, STEPS_AFTER)
    with reading(source.config):
        description = _from_config(config)
    with reading(PREPROCESSOR):
        _from_preprocessor(description, {name: step.get("config", {}) for name, step in before.items()})
        _statistics(description.state, "STATE", source, before.get("normalizer_processor"))
    with reading(POSTPROCESSOR):
        step = after.get("unnormalizer_processor") or before.get("normalizer_processor")
        _statistics(description.actions, "ACTION", source, step)
    if "normalizer_processor" in before and not before["normalizer_processor"]["config"].get("features"):
        description.doubt = "Its normaliser is empty, as in the weights that were converted from openpi."
    else:
        description.trainer = _trainer(config, source.json("train_config.json"))
        description.doubt = (
            "LeRobot 0.4.4 and 0.5.0 write the same config.json, but pad their inputs differently."
        )
    return description


def _trainer(config: dict[str, Any], training: dict[str, Any]) -> Trainer | None:
    """No file records LeRobot's version, but each of these fields arrived with a known one."""
    if "use_relative_actions" in config or "cudnn_deterministic" in training:  # 0.5.1, and 0.5.0
        return "lerobot-0.5"
    if "train_expert_only" not in config or training:  # 0.4.3; or a train_config.json from before 0.5.0
        return "lerobot-0.4"
    return None


def _steps(source: Source, file: str, known: Collection[str]) -> dict[str, dict[str, Any]]:
    with reading(file):
        steps = {
            step.get("registry_name") or step["class"]: step for step in source.json(file).get("steps", [])
        }
    for name in steps:
        if name not in known:
            raise CheckpointError(f"{file} has the step {name}, which is not implemented.")
    return steps


def _from_config(config: dict[str, Any]) -> Description:
    require(
        config, **{name: False for name in config if name.startswith("use_") and name not in KNOWN_SWITCHES}
    )
    if (config.get("rtc_config") or {}).get("enabled"):
        raise CheckpointError("The setting rtc_config turns on real-time chunking, which is not implemented.")
    inputs, modes = config["input_features"] or {}, config["normalization_mapping"]
    require(modes, VISUAL="IDENTITY")
    description = Description(
        # LeRobot's empty cameras are always masked, which is the same as not being there.
        cameras=tuple(k for k, v in inputs.items() if v["type"] == "VISUAL" and ".empty_camera_" not in k),
        absolute=absolute(
            config.get("use_relative_actions"),
            config.get("relative_exclude_joints"),
            config.get("action_feature_names"),
        ),
        max_state_dim=config.get("max_state_dim", 32),
        max_tokens=config.get("tokenizer_max_length", Description.max_tokens),
        flow_steps=config.get("num_inference_steps", Description.flow_steps),
        play=config.get("n_action_steps"),
        tokenizer=config.get("text_tokenizer_name"),
    )
    for feature, kind, entry, padded in (
        (description.state, "STATE", inputs.get("observation.state"), description.max_state_dim),
        (
            description.actions,
            "ACTION",
            (config["output_features"] or {}).get("action"),
            config.get("max_action_dim"),
        ),
    ):
        feature.mode = _mode(modes, kind)
        # A fine-tune can inherit the base model's placeholder of 32. Then the statistics tell the length.
        if entry and (entry["shape"][0] != padded or feature.mode == "identity"):
            feature.dims = entry["shape"][0]
    return description


def _from_preprocessor(description: Description, steps: dict[str, dict[str, Any]]) -> None:
    """The processors are what ran in training, so they outrank config.json."""
    renames = steps.get("rename_observations_processor", {}).get("rename_map", {})
    description.aliases = {old: new for old, new in renames.items() if new in description.cameras}
    for name in RELATIVE_STEPS:
        if step := steps.get(name):
            description.absolute = absolute(
                step["enabled"], step.get("exclude_joints"), step.get("action_names")
            )
    require(steps.get(PROMPT_STEP, {}), include_state_in_prompt=True)
    tokenizer = steps.get("tokenizer_processor", {})
    description.max_tokens = tokenizer.get("max_length", description.max_tokens)
    description.tokenizer = tokenizer.get("tokenizer_name", description.tokenizer)


def _statistics(feature: Feature, kind: str, source: Source, step: dict[str, Any] | None) -> None:
    if step is None:
        return
    settings = step["config"]
    if settings.get("features"):
        require(settings["norm_map"], VISUAL="IDENTITY")
        require(settings, normalize_observation_keys=None)
        feature.mode, feature.eps = _mode(settings["norm_map"], kind), settings.get("eps", feature.eps)
    if "state_file" in step:
        feature.files = [source.file(step["state_file"])]


def _mode(modes: dict[str, str], kind: str) -> Mode:
    if (name := modes.get(kind, "IDENTITY")) not in MODES:
        raise CheckpointError(f"The normalisation {name} of {kind} is not implemented.")
    return MODES[name]


def absolute(relative: bool | None, exempt: list[str] | None, joints: list[str] | None) -> set[int] | None:
    """LeRobot exempts each joint whose name contains one of the given words."""
    if not relative:
        return None
    words = [word.lower() for word in exempt or [] if word]
    return {i for i, joint in enumerate(joints or []) if any(word in joint.lower() for word in words)}
