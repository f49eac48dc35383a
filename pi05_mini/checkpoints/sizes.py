"""Tell the formats apart, and read the model's sizes from each."""

from dataclasses import asdict
from itertools import islice
from typing import Literal

from msgspec import Struct

from pi05_mini.checkpoints import fineart, native
from pi05_mini.checkpoints.lerobot_files import PolicySettings
from pi05_mini.checkpoints.settings import require, typed
from pi05_mini.checkpoints.source import ADAPTER_CONFIG, ORBAX_METADATA, Source, holds_checkpoint
from pi05_mini.checkpoints.transformers_files import Pi05Settings
from pi05_mini.errors import CheckpointError
from pi05_mini.model import Config
from pi05_mini.model.expert import MAX_PERIOD, MIN_PERIOD

Format = Literal["pi05_mini", "lerobot", "transformers", "openpi", "orbax"]


class OpenpiSettings(Struct):
    """The config.json of openpi's converter, with the defaults of its Pi0Config."""

    paligemma_variant: str = "gemma_2b"
    action_expert_variant: str = "gemma_300m"
    action_dim: int = 32
    action_horizon: int = 50
    pi05: bool = True


def identify(source: Source) -> Format:
    """Bare weights count as openpi's, whose PyTorch trainer writes no config.json."""
    if source.file(native.SETTINGS).exists():
        return "pi05_mini"
    settings = source.json(source.config)
    if not settings:
        return _without_config(source)
    kind = settings.get("type", settings.get("model_type"))
    if kind in ("pi05", fineart.TYPE):
        return "lerobot" if "type" in settings else "transformers"
    if kind is not None:
        raise CheckpointError(f"{source.config} describes a model of type {kind!r}, not π0.5 ('pi05').")
    if "norm_stats" in settings:
        raise CheckpointError(f"{source.config} holds statistics. Pass it as stats, beside a checkpoint.")
    if "chunk_size" in settings or settings.keys().isdisjoint(OpenpiSettings.__struct_fields__):
        raise CheckpointError(f"{source.config} is not the config of a π0.5 checkpoint: it names no type.")
    return "openpi"


def _without_config(source: Source) -> Format:
    folder = source.file(".")
    if source.file(ADAPTER_CONFIG).exists():
        raise CheckpointError(
            f"{folder} holds an adapter, but not the config.json that LeRobot saves with it."
        )
    if source.file(source.weights).exists():
        return "openpi"
    if source.file(ORBAX_METADATA).exists():
        return "orbax"
    if source.repo or source.address or holds_checkpoint(folder):
        return "openpi"  # the weights may be yet to come
    below = (
        path for depth in range(1, 5) for path in sorted(folder.glob("*/" * depth)) if holds_checkpoint(path)
    )
    examples = ", ".join(map(str, islice(below, 3)))
    raise CheckpointError(
        f"{folder} holds no checkpoint: it has no model.safetensors, config.json or {ORBAX_METADATA}."
        + (f" Give a folder inside it, such as {examples}." if examples else "")
    )


def read_sizes(source: Source, layout: Format) -> Config:
    """As the config gives them. Orbax has none, so its sizes are the released ones until its arrays tell."""
    if layout == "pi05_mini":
        return checked(native.read_saved(source).config, native.SETTINGS)
    contents = source.json(source.config)
    if layout == "transformers":
        return checked(typed(contents, Pi05Settings, source.config).sizes(), source.config)
    return checked(_released(contents, source.config), source.config)


def checked(config: Config, where: object) -> Config:
    faults = []
    for name, size in asdict(config).items():
        most = 1000 if name.endswith("layers") or name == "horizon" else 2**20
        if not isinstance(size, bool) and not 1 <= size <= most:
            raise CheckpointError(f"{where} cannot be used: {name} must be from 1 to {most}, not {size}.")
    if config.image_size % config.patch_size or config.vision_width % config.vision_heads:
        faults.append("image_size must be a multiple of patch_size, and vision_width of vision_heads")
    if config.head_size % 2 or config.expert_width % 2:
        faults.append("head_size and expert_width must be even")
    if faults:
        raise CheckpointError(f"{where} cannot be used: {'; '.join(faults)}.")
    return config


def _released(contents: dict[str, object], where: str) -> Config:
    """LeRobot and openpi have one size, and name the chunk's sides differently."""
    variants = {"paligemma_variant": "gemma_2b", "action_expert_variant": "gemma_300m"}
    if "type" not in contents:
        openpi = typed(contents, OpenpiSettings, where)
        if "lora" in openpi.paligemma_variant + openpi.action_expert_variant:
            raise CheckpointError(
                f"{where} names a LoRA variant, and openpi's converter drops the adapters. "
                "Load the folder that it was converted from, the one with params."
            )
        require(openpi, **variants, pi05=True)
        return Config(action_dim=openpi.action_dim, horizon=openpi.action_horizon)
    lerobot = typed(contents, PolicySettings, where)
    require(lerobot, **variants, n_obs_steps=1, min_period=MIN_PERIOD, max_period=MAX_PERIOD)
    require(lerobot, use_visual_memory=False, use_proprioceptive_memory=False)
    height, width = lerobot.image_resolution
    if height != width:
        raise CheckpointError(f"The setting image_resolution must be square, not {height} × {width}.")
    return Config(image_size=height, action_dim=lerobot.max_action_dim, horizon=lerobot.chunk_size)
