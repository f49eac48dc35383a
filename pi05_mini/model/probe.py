"""Look inside the model without changing it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from torch import Tensor, nn


@contextmanager
def capture(model: nn.Module, *patterns: str, inputs: bool = False) -> Iterator[dict[str, list[Tensor]]]:
    """Record the first output (or input) of each module whose name matches, once for every call.

    >>> with capture(model, "backbone.*.softmax") as seen:
    ...     model.read(images, image_mask, tokens, token_mask)
    >>> seen["backbone.blocks.0.attention.softmax"][0]  # the first layer's attention map, (B, h, Q, K)
    """
    seen: dict[str, list[Tensor]] = defaultdict(list)

    def record(name: str, module: nn.Module, args: tuple[Any, ...], output: Any) -> None:
        value = args if inputs else output
        seen[name].append((value[0] if isinstance(value, tuple) else value).detach())

    with ExitStack() as hooks:
        for pattern in patterns:
            matches = [(name, module) for name, module in model.named_modules() if fnmatchcase(name, pattern)]
            if not matches:
                raise KeyError(f"No module is named like {pattern!r}; see model.named_modules().")
            for name, module in matches:
                hooks.enter_context(module.register_forward_hook(partial(record, name)))
        yield seen
