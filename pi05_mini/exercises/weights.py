"""A model's numbers without its code, for a reader who brings their own."""

from types import SimpleNamespace
from typing import Any

from torch import nn


def weights_of(module: nn.Module) -> Any:
    """The module's own tensors under their usual names, such as `w.backbone.blocks[0].key.weight`.

    The sizes come along as `w.config`. Nothing in the result can be called.
    """
    if isinstance(module, nn.ModuleList):
        return [weights_of(child) for child in module]
    found: dict[str, Any] = dict(module.named_parameters(recurse=False))
    for name, child in module.named_children():
        if list(child.parameters()):
            found[name] = weights_of(child)
    if hasattr(module, "config"):
        found["config"] = module.config
    return SimpleNamespace(**found)
