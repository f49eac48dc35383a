"""Which weights a fine-tune moves. All of this is applied to the model from outside, and taken off again."""

from functools import partial
from typing import Any, Literal

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.weights import widen_on_use
from pi05_mini.errors import InputError
from pi05_mini.model import Pi05
from pi05_mini.seeds import global_seed
from pi05_mini.training import processes

Mode = Literal["expert", "lora", "full"]


def prepare(
    model: Pi05, mode: Mode, rank: int, seed: int, recompute: bool, exact: Pi05 | None = None
) -> None:
    """The expert always trains. The rest is frozen, or has LoRA's adapters, or trains too.

    What trains is kept in float32, since 16 bits would round small updates away. If the model was loaded
    in 16 bits, those weights are taken from `exact`. With `recompute`, each block before the expert keeps
    only its input, and runs again in the backward pass.
    """
    model.requires_grad_(mode == "full")
    model.expert.requires_grad_(True)
    for parameter, source in zip(model.parameters(), (exact or model).parameters(), strict=True):
        if parameter.requires_grad:
            parameter.data = source.data.to(parameter.device, torch.float32)
    if mode == "lora":
        _add_adapters(model, rank, seed)
    if recompute and mode != "expert":  # frozen weights record no graph in the first place
        for block in (*model.vision.blocks, *model.backbone.blocks):
            block.forward = partial(checkpoint, block.forward, use_reentrant=False, preserve_rng_state=False)


def _add_adapters(model: Pi05, rank: int, seed: int) -> None:
    try:
        import peft
    except ImportError as error:
        raise InputError("LoRA needs the peft package: pip install peft") from error
    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and not name.startswith("expert.")
    ]
    config = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=targets)
    # Told which layer to use, peft does not look for torchao, whose old version on Colab it refuses.
    config._register_custom_module({nn.Linear: peft.tuners.lora.Linear})
    with global_seed(seed):  # every process must start from the same adapters
        peft.inject_adapter_in_model(config, model)
    model.expert.requires_grad_(True)  # peft has frozen all but its own
    for parameter in model.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()


@torch.no_grad()
def plain_model(model: Pi05) -> Pi05:
    """What a checkpoint would hold now: the model itself, or a copy on the CPU with no adapters or shards.

    Adapters are merged in float32, which keeps all that they learned. Every process must call this, and
    only the first gets the copy's numbers.
    """
    if not any(hasattr(part, "base_layer") or hasattr(part, "unshard") for part in model.modules()):
        return model
    plain = skeleton(model.config)
    state = {}
    for name in plain.state_dict():
        path, _, kind = name.rpartition(".")
        owner: Any = model.get_submodule(path)
        tensor = getattr(owner, kind)
        if hasattr(tensor, "full_tensor"):
            tensor = tensor.full_tensor()
        if hasattr(owner, "base_layer"):
            tensor = tensor.float() + (owner.get_delta_weight("default") if kind == "weight" else 0)
        state[name] = tensor.detach().to("cpu" if processes.rank() == 0 else "meta")
    plain.load_state_dict(state, assign=True)
    return widen_on_use(plain.eval())


def finish(model: Pi05) -> None:
    """Undo the rest of `prepare`, and move the model to the CPU."""
    if processes.rank() == 0:
        model.cpu()
    model.requires_grad_(True)
    for module in model.modules():
        vars(module).pop("forward", None)
