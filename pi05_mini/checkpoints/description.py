"""What a checkpoint from another trainer says of its robot, completed by a preset."""

from dataclasses import dataclass, field
from pathlib import Path

from pi05_mini.checkpoints.presets import Preset, Trainer
from pi05_mini.checkpoints.source import Source
from pi05_mini.checkpoints.statistics import normalizer, read_statistics
from pi05_mini.errors import CheckpointError
from pi05_mini.files import reading
from pi05_mini.inputs.conventions import Conventions
from pi05_mini.inputs.normalize import Mode, Normalizer
from pi05_mini.model import flow


@dataclass
class Feature:
    """The state, or the actions."""

    name: str
    mode: Mode | None = None
    dims: int | None = None
    files: list[Path] = field(default_factory=list)  # that may hold its statistics
    eps: float = 1e-8

    def normalizer(self, trainer: Trainer) -> Normalizer:
        if self.mode == "identity" and self.dims:
            return Normalizer("identity", (0.0,) * self.dims, (1.0,) * self.dims)
        if not self.files:
            raise CheckpointError(
                "The checkpoint has no statistics, so robot units mean nothing to it. Pass those that it was "
                "trained with as stats: a norm_stats.json, a stats.json or a normaliser's .safetensors."
            )
        if len(self.files) > 1:
            choices = ", ".join(map(str, self.files))
            raise CheckpointError(
                f"The checkpoint has statistics for several robots. Pass one as stats: {choices}."
            )
        statistics = read_statistics(self.files[0], self.name)
        self.mode = self.mode or ("quantile" if "q01" in statistics else "mean_std")
        with reading(f"For the {self.name}, the statistics file {self.files[0]}"):
            return normalizer(statistics, self.mode, trainer, self.dims, self.eps)


@dataclass
class Description:
    state: Feature = field(default_factory=lambda: Feature("state"))
    actions: Feature = field(default_factory=lambda: Feature("actions"))
    cameras: tuple[str, ...] = ()
    aliases: dict[str, str] = field(default_factory=dict)
    trainer: Trainer | None = None
    doubt: str = "Its files do not say whether the state goes into the prompt, or how pictures were resized."
    absolute: set[int] | None = None  # with relative actions, the dimensions that are exempt
    state_in_prompt: bool = True
    max_state_dim: int = 32
    max_tokens: int = 200
    flow_steps: int = flow.STEPS
    play: int | None = None
    tokenizer: str | None = None  # its name, where the checkpoint gives one
    relative: tuple[int, ...] | None = None

    def apply(self, preset: Preset) -> None:
        self.trainer, self.state_in_prompt = preset.trainer, preset.state_in_prompt
        self.cameras = self.cameras or preset.cameras
        self.play, self.relative = preset.play or self.play, preset.relative
        for feature, dims in ((self.state, preset.state_dim), (self.actions, preset.action_dim)):
            feature.mode, feature.dims = preset.normalization or feature.mode, dims or feature.dims

    def conventions(self, state: Normalizer, actions: Normalizer) -> Conventions:
        relative = self.relative
        if relative is None and self.absolute is not None:
            relative = tuple(i for i in range(len(actions.centre)) if i not in self.absolute)
        old = self.trainer == "lerobot-0.4"
        return Conventions(
            self.cameras,
            state,
            actions,
            relative or (),
            self.max_tokens,
            state_in_prompt=self.state_in_prompt,
            state_padding=self.max_state_dim if old else 0,
            resize="pil" if self.trainer == "openpi" else "torch",
            letterbox_fill=-3.0 if old else -1.0,
            flow_steps=self.flow_steps,
            play=self.play,
            planner="experimental",
            aliases=self.aliases,
        )


def read_openpi(source: Source) -> Description:
    """openpi keeps nothing but statistics with the weights. The rest lives in its Python configs."""
    description = Description()
    found = [*source.folder.glob("norm_stats.json"), *sorted(source.folder.glob("assets/**/norm_stats.json"))]
    description.state.files = description.actions.files = found
    return description


def read_transformers(source: Source) -> Description:
    description = read_openpi(source)
    description.flow_steps = source.json(source.config).get("num_inference_steps", flow.STEPS)
    if any(source.json("processor_config.json").get(name) for name in ("state_q01", "state_mean")):
        description.state.files = description.actions.files = [source.file("processor_config.json")]
    return description
