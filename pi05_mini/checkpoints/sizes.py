"""Tell the formats apart, and read the model's sizes from each."""

from dataclasses import asdict
from typing import Any, Literal

from pi05_mini.checkpoints import native
from pi05_mini.checkpoints.source import JAX_MARKS, Source, jax_error, require
from pi05_mini.errors import CheckpointError
from pi05_mini.files import reading
from pi05_mini.model import Config
from pi05_mini.model.expert import MAX_PERIOD, MIN_PERIOD

Format = Literal["pi05_mini", "lerobot", "transformers", "openpi"]
GELU = "gelu_pytorch_tanh"


def identify(source: Source) -> Format:
    """Bare weights count as openpi's, whose trainer writes no config.json."""
    if source.file(native.SETTINGS).exists():
        return "pi05_mini"
    if source.file("adapter_config.json").exists():
        raise CheckpointError(f"{source.folder} holds an unmerged adapter. Merge it into its base model.")
    settings = source.json(source.config)
    converted = settings or source.file(source.weights).exists()
    if not converted and any(source.file(mark).exists() for mark in (*JAX_MARKS, "params")):
        raise jax_error(source.folder)
    kind = settings.get("type", settings.get("model_type"))
    if kind not in (None, "pi05"):
        raise CheckpointError(f"{source.config} describes a model of type {kind!r}, not π0.5 ('pi05').")
    if kind:
        return "lerobot" if "type" in settings else "transformers"
    if "norm_stats" in settings:
        raise CheckpointError(f"{source.config} holds statistics. Pass it as stats, beside a checkpoint.")
    if settings and "paligemma_variant" not in settings:
        raise CheckpointError(f"{source.config} is not the config of a π0.5 checkpoint.")
    return "openpi"


def read_sizes(source: Source, layout: Format) -> Config:
    with reading(native.SETTINGS if layout == "pi05_mini" else source.config):
        if layout == "pi05_mini":
            config = Config(**native.settings(source)["config"])
        else:
            settings = source.json(source.config)
            require(settings, min_period=MIN_PERIOD, max_period=MAX_PERIOD)
            config = _transformers(settings) if layout == "transformers" else _released(settings)
        for name, size in asdict(config).items():
            if name == "separate_head":
                continue
            most = 1000 if name.endswith("layers") or name == "horizon" else 2**20
            if type(size) is not int or not 1 <= size <= most:
                raise ValueError(f"{name} must be a whole number from 1 to {most}, not {size!r}.")
        if config.image_size % config.patch_size or config.vision_width % config.vision_heads:
            raise ValueError("image_size must be a multiple of patch_size, and vision_width of vision_heads.")
        if config.head_size % 2 or config.expert_width % 2:
            raise ValueError("head_size and expert_width must be even.")
    return config


def _released(settings: dict[str, Any]) -> Config:
    """LeRobot and openpi have one size, and name the chunk's sides differently."""
    require(settings, paligemma_variant="gemma_2b", action_expert_variant="gemma_300m", pi05=True)
    require(settings, n_obs_steps=1, use_visual_memory=False, use_proprioceptive_memory=False)
    height, width = settings.get("image_resolution", [Config.image_size] * 2)
    if height != width:
        raise ValueError(f"image_resolution must be square, not {height} × {width}.")
    return Config(
        image_size=height,
        action_dim=settings.get("max_action_dim", settings.get("action_dim", Config.action_dim)),
        horizon=settings.get("chunk_size", settings.get("action_horizon", Config.horizon)),
    )


def vision_sizes(vision: dict[str, Any]) -> dict[str, int]:
    """From transformers' config of a SigLIP tower."""
    require(vision, model_type="siglip_vision_model", hidden_act=GELU, layer_norm_eps=1e-6)
    return {
        "image_size": vision["image_size"],
        "patch_size": vision["patch_size"],
        "vision_width": vision["hidden_size"],
        "vision_layers": vision["num_hidden_layers"],
        "vision_heads": vision["num_attention_heads"],
        "vision_mlp": vision["intermediate_size"],
    }


def _transformers(settings: dict[str, Any]) -> Config:
    vision, text = (settings["vlm_config"][part] for part in ("vision_config", "text_config"))
    expert = settings["dit_config"]
    for gemma in (text, expert):
        require(gemma, model_type="gemma", hidden_act=GELU, rms_norm_eps=1e-6, num_key_value_heads=1)
        require(gemma.get("rope_parameters") or gemma, rope_type="default", rope_theta=10_000)
    require(expert, **{name: text[name] for name in ("num_hidden_layers", "num_attention_heads", "head_dim")})
    return Config(
        **vision_sizes(vision),
        vocab_size=text["vocab_size"],
        width=text["hidden_size"],
        layers=text["num_hidden_layers"],
        heads=text["num_attention_heads"],
        head_size=text["head_dim"],
        mlp=text["intermediate_size"],
        expert_width=expert["hidden_size"],
        expert_mlp=expert["intermediate_size"],
        action_dim=settings["max_action_dim"],
        horizon=settings["chunk_size"],
    )
