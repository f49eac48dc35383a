"""A twin is a second set of modules around a model's very weights. Speed-ups rewire it, and not the model."""

import copy
from itertools import chain
from typing import Generic, TypeVar

from torch import nn

from pi05_mini.model import Pi05

Twin = TypeVar("Twin", bound=Pi05)
OURS = ("pi05_mini.model.", "pi05_mini.runtime.fast")
METHODS = {name for name in vars(Pi05) if not name.startswith("_")} - {"sample_actions"}


def twin(model: Pi05) -> Pi05:
    return copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})


def is_stock(model: Pi05) -> bool:
    """Whether the model computes what ours does. If someone has changed that, a twin would undo it."""
    theirs = [kind for kind in type(model).__mro__ if not kind.__module__.startswith(OURS)]
    if any(METHODS & vars(owner).keys() for owner in [model, *theirs]):
        return False
    parts = [
        part
        for name in ("vision", "projector", "backbone", "expert")
        for part in model.get_submodule(name).modules()
    ]
    return all(_is_ours(part) for part in parts)


def _is_ours(part: nn.Module) -> bool:
    known = type(part) in (nn.ModuleList, nn.Softmax) or type(part).__module__.startswith(OURS)
    return known and "forward" not in vars(part) and not (part._forward_hooks or part._forward_pre_hooks)


class Watched(Generic[Twin]):
    """A twin, and a watch on the model that it was made from, cheap enough to consult at every call."""

    def __init__(self, model: Pi05, twin: Twin) -> None:
        self.twin = twin
        tables = ("_modules", "_parameters", "_forward_hooks", "_forward_pre_hooks")
        self.live = [getattr(module, table).values() for module in model.modules() for table in tables]
        self.parts = list(chain.from_iterable(self.live))  # held, so that no new object gets their ids
        self.ids = list(map(id, self.parts))

    def current(self) -> Twin | None:
        """None while a hook or a replaced part would go unnoticed by the twin."""
        return self.twin if list(map(id, chain.from_iterable(self.live))) == self.ids else None
