"""What the files of a checkpoint leave out, for the released models and for each trainer."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from pi05_mini.errors import InputError
from pi05_mini.inputs.conventions import Planner
from pi05_mini.inputs.normalize import Mode
from pi05_mini.inputs.numbers import is_whole

Trainer = Literal["openpi", "lerobot-0.4", "lerobot-0.5"]  # 0.4 stands for up to 0.4.4, 0.5 for all later
OPENPI_CAMERAS = ("base_0_rgb", "left_wrist_0_rgb", "right_wrist_0_rgb")


@dataclass(frozen=True)
class Preset:
    """A field that is set outranks the checkpoint's files; None leaves it to them."""

    trainer: Trainer  # decides the resizer, the letterbox, the state's padding and the statistics' epsilon
    horizon: int | None = None
    play: int | None = None
    state_in_prompt: bool = True
    state_dim: int | None = None
    action_dim: int | None = None
    normalization: Mode | None = None
    relative: tuple[int, ...] | None = None  # action dimensions measured from the state; () for none
    cameras: tuple[str, ...] = OPENPI_CAMERAS  # used only where the files name none
    state_padding: int | None = None  # the length that the state was padded to in the prompt; 0 for none
    planner: Planner | None = None

    def __post_init__(self) -> None:
        if self.trainer not in get_args(Trainer):
            raise InputError(f"A preset's trainer is one of {get_args(Trainer)}, not {self.trainer!r}.")
        for name, least in {
            "horizon": 1,
            "play": 1,
            "state_dim": 1,
            "action_dim": 1,
            "state_padding": 0,
        }.items():
            value = getattr(self, name)
            if value is not None and not is_whole(value, least, 1000):
                raise InputError(f"A preset's {name} is a whole number from {least} to 1000, not {value!r}.")


_OPENPI = Preset("openpi", normalization="quantile")
# The actions of these two are velocities or steps, which the robot takes as they are.
_ONE_ARM = replace(_OPENPI, state_dim=8, state_padding=0, relative=(), cameras=OPENPI_CAMERAS[:2])
PRESETS = {
    "pi05_base": replace(_OPENPI, horizon=50, planner="experimental"),
    "pi05_libero": replace(_ONE_ARM, horizon=10, play=5, action_dim=7, state_in_prompt=False),
    "pi05_droid": replace(_ONE_ARM, horizon=15, play=8, action_dim=8),
    "pi05_libero_finetuned": Preset(
        "lerobot-0.4",
        horizon=50,
        play=10,  # its config says 50, but its published score was measured with 10
        state_dim=8,
        action_dim=7,
        normalization="mean_std",
        cameras=("observation.images.image", "observation.images.image2"),
    ),
    "openpi": _OPENPI,
    "lerobot-0.4": Preset("lerobot-0.4"),
    "lerobot-0.5": Preset("lerobot-0.5"),
}
RELEASED = {
    "gs://openpi-assets/checkpoints/pi05_base": "pi05_base",
    "gs://openpi-assets/checkpoints/pi05_libero": "pi05_libero",
    "gs://openpi-assets/checkpoints/pi05_droid": "pi05_droid",
    "lerobot/pi05_base": "pi05_base",
    "lerobot/pi05_libero": "pi05_libero",
    "lerobot/pi05_libero_base": "pi05_libero",
    "lerobot/pi05_droid": "pi05_droid",
    "lerobot/pi05_libero_finetuned": "pi05_libero_finetuned",
    "lerobot/pi05_libero_finetuned_v044": "pi05_libero_finetuned",
}


def choose(preset: str | Preset | None, name: str | None) -> Preset | None:
    """The caller's preset, or else the one that goes with a released name."""
    if preset is None:
        preset = RELEASED.get((name or "").lower())
    if preset is None or isinstance(preset, Preset):
        return preset
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose one of {', '.join(PRESETS)}.")
    return PRESETS[preset]
