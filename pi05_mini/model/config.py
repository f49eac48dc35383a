"""Every size of the model, in one place."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    """The defaults are the released π0.5: 3,353,433,872 parameters."""

    # SigLIP So400m/14, the vision tower
    image_size: int = 224
    patch_size: int = 14
    vision_width: int = 1152
    vision_layers: int = 27
    vision_heads: int = 16
    vision_mlp: int = 4304

    # Gemma 2B, the backbone. The paper's appendix prints 18 heads; the weights have 8.
    vocab_size: int = 257_152
    width: int = 2048
    layers: int = 18
    heads: int = 8
    head_size: int = 256
    mlp: int = 16_384
    separate_head: bool = False  # π0.5 scores words with its embedding table; FineART has a second one

    # The action expert. It meets the backbone in attention, so it shares layers, heads and head_size.
    expert_width: int = 1024
    expert_mlp: int = 4096
    action_dim: int = 32  # a robot with fewer joints pads its actions with zeros
    horizon: int = 50  # no weight depends on it

    @property
    def patches(self) -> int:
        """Tokens that one camera adds to the sequence."""
        return (self.image_size // self.patch_size) ** 2
