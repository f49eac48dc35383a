"""The fields of transformers' config.json, with the defaults that transformers 5.27 gives them."""

from dataclasses import replace

from msgspec import Struct, field

from pi05_mini.checkpoints.settings import require
from pi05_mini.model import Config, flow
from pi05_mini.model.expert import MAX_PERIOD, MIN_PERIOD

GELU = "gelu_pytorch_tanh"


class SiglipSettings(Struct):
    model_type: str = "siglip_vision_model"
    image_size: int = 224
    patch_size: int = 16
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    hidden_act: str = GELU
    layer_norm_eps: float = 1e-6

    def sizes(self) -> Config:
        """The released model with this vision tower."""
        require(self, model_type="siglip_vision_model", hidden_act=GELU, layer_norm_eps=1e-6)
        return Config(
            image_size=self.image_size,
            patch_size=self.patch_size,
            vision_width=self.hidden_size,
            vision_layers=self.num_hidden_layers,
            vision_heads=self.num_attention_heads,
            vision_mlp=self.intermediate_size,
        )


class Rope(Struct):
    rope_type: str = "default"
    rope_theta: float = 10_000


class GemmaSettings(Rope):  # older versions keep RoPE's settings at this level
    model_type: str = "gemma"
    vocab_size: int = 256_000
    hidden_size: int = 3072
    intermediate_size: int = 24_576
    num_hidden_layers: int = 28
    num_attention_heads: int = 16
    num_key_value_heads: int = 16
    head_dim: int = 256
    hidden_act: str = GELU
    rms_norm_eps: float = 1e-6
    rope_parameters: Rope | None = None


def _released_gemma(width: int, mlp: int) -> GemmaSettings:
    return GemmaSettings(
        vocab_size=Config.vocab_size,
        hidden_size=width,
        intermediate_size=mlp,
        num_hidden_layers=Config.layers,
        num_attention_heads=Config.heads,
        num_key_value_heads=1,
    )


def _large_siglip(mlp: int) -> SiglipSettings:
    return SiglipSettings(
        patch_size=Config.patch_size,
        hidden_size=Config.vision_width,
        num_hidden_layers=Config.vision_layers,
        num_attention_heads=Config.vision_heads,
        intermediate_size=mlp,
    )


class PaligemmaSettings(Struct):
    vision_config: SiglipSettings = field(default_factory=lambda: _large_siglip(4096))
    text_config: GemmaSettings = field(default_factory=lambda: _released_gemma(Config.width, Config.mlp))


class Pi05Settings(Struct):
    vlm_config: PaligemmaSettings = field(
        default_factory=lambda: PaligemmaSettings(_large_siglip(Config.vision_mlp))
    )
    dit_config: GemmaSettings = field(
        default_factory=lambda: _released_gemma(Config.expert_width, Config.expert_mlp)
    )
    chunk_size: int = Config.horizon
    max_action_dim: int = Config.action_dim
    num_inference_steps: int = flow.STEPS
    min_period: float = MIN_PERIOD
    max_period: float = MAX_PERIOD

    def sizes(self) -> Config:
        text, expert = self.vlm_config.text_config, self.dit_config
        require(self, min_period=MIN_PERIOD, max_period=MAX_PERIOD)
        for gemma in (text, expert):
            require(gemma, model_type="gemma", hidden_act=GELU, rms_norm_eps=1e-6, num_key_value_heads=1)
            require(gemma.rope_parameters or gemma, rope_type="default", rope_theta=10_000)
        shared = ("num_hidden_layers", "num_attention_heads", "head_dim")
        require(expert, **{name: getattr(text, name) for name in shared})
        return replace(
            self.vlm_config.vision_config.sizes(),
            vocab_size=text.vocab_size,
            width=text.hidden_size,
            layers=text.num_hidden_layers,
            heads=text.num_attention_heads,
            head_size=text.head_dim,
            mlp=text.intermediate_size,
            expert_width=expert.hidden_size,
            expert_mlp=expert.intermediate_size,
            action_dim=self.max_action_dim,
            horizon=self.chunk_size,
        )
