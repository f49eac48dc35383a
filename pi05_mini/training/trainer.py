"""The training step, and the state that lets a run carry on after it was stopped."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
import torch.distributed as dist
from safetensors import safe_open
from safetensors.torch import save_file

from pi05_mini.errors import Error, InputError
from pi05_mini.model import Pi05
from pi05_mini.seeds import generator
from pi05_mini.training.losses import Batch, losses
from pi05_mini.training.muon import Muon

Data = Callable[[int, int, torch.Generator], Batch]  # (step, part, random numbers) -> examples
Record = dict[str, float]
LOSSES = ("text", "flow")


@dataclass(frozen=True)
class Settings:
    steps: int
    rate: float
    parts: int = 1  # batches whose gradients are averaged in one step; processes share them out
    warmup: float = 0.02  # the share of the steps over which the rate rises
    cooldown: float = 0.5  # and the share over which it falls to zero
    weight_decay: float = 0.0
    flow_weight: float = 10.0  # the paper's α
    insulate: bool = False
    near_noise: float = 0.0  # see `flow_times`
    optimizer: Literal["adamw", "muon"] = "adamw"
    bfloat16: bool = False  # for the matrix products; weights and gradients stay in float32
    seed: int = 0

    def rate_at(self, step: int) -> float:
        rising = (step + 1) / max(1, self.warmup * self.steps)
        falling = (self.steps - step) / max(1, self.cooldown * self.steps)
        return self.rate * min(1, rising, falling)


class Trainer:
    """Trains the parameters that require a gradient.

    All that is random follows from (seed, step, part). So a resumed run needs no saved random state, and
    the update does not depend on how many processes share the parts.
    """

    def __init__(self, model: Pi05, data: Data, settings: Settings) -> None:
        self.model, self.data, self.settings = model, data, settings
        self.history: list[Record] = []
        self.trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self.rank, self.processes = (
            (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        )
        if self.processes > settings.parts:
            raise InputError(
                f"{self.processes} processes cannot share a step of {settings.parts} micro-batches. "
                "Raise the batch, or lower the micro-batch."
            )

        # All gradients are views of one tensor, so that sharing and clipping them is one call each.
        sizes = [p.numel() for p in self.trained.values()]
        self.gradient = next(iter(self.trained.values())).new_zeros(sum(sizes))
        for p, view in zip(self.trained.values(), self.gradient.split(sizes), strict=True):
            p.grad = view.view_as(p)

        groups = defaultdict(list)
        for name, p in self.trained.items():
            hidden = p.ndim == 2 and name.endswith(".weight") and not name.startswith("expert.action_")
            groups[settings.optimizer == "muon" and hidden].append(p)
        decay = settings.weight_decay
        self.optimizers: list[torch.optim.Optimizer] = [
            Muon(group, settings.rate, weight_decay=decay)
            if muon
            else torch.optim.AdamW(group, settings.rate, betas=(0.9, 0.95), weight_decay=decay, fused=True)
            for muon, group in groups.items()
        ]

    @torch.enable_grad()
    def backward(self, part: int) -> torch.Tensor:
        """Add one part's gradient, weighted by its number of examples.

        Returns the two losses' weighted sums, the examples behind each, and all the examples.
        """
        settings, step, device = self.settings, len(self.history), self.gradient.device
        rng = generator(settings.seed, step, part)
        batch = self.data(step, part, rng).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=settings.bfloat16):
            found = losses(self.model, batch, rng, settings.insulate, settings.near_noise)
        text, flow = (found.get(name, self.gradient.new_zeros(())) for name in LOSSES)
        examples = len(batch.tokens)
        (examples * (text + settings.flow_weight * flow)).backward()
        counts = torch.tensor([examples * (name in found) for name in LOSSES], device=device)
        return torch.cat([torch.stack([text, flow]).detach() * counts, counts, counts.new_tensor([examples])])

    def step(self, each: Callable[..., Iterable[torch.Tensor]] = map) -> Record:
        """One update. Returns the losses, each averaged over the examples that have it.

        Pass a thread pool's `map` to work on the parts side by side.
        """
        settings, step = self.settings, len(self.history)
        self.gradient.zero_()
        totals = torch.stack(list(each(self.backward, range(self.rank, settings.parts, self.processes)))).sum(
            0
        )
        if self.processes > 1:
            dist.all_reduce(self.gradient)
            dist.all_reduce(totals)

        text, flow, with_text, with_flow, examples = totals.tolist()
        norm = self.gradient.norm() / examples
        if not norm.isfinite():
            raise Error(f"The gradient at step {step} is not finite. Lower the rate, or check the data.")
        self.gradient /= examples * norm.clamp(min=1)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = settings.rate_at(step)
            optimizer.step()
        sums = zip(LOSSES, (text, flow), (with_text, with_flow), strict=True)
        record = {name: total / count for name, total, count in sums if count}
        self.history.append(record)
        return record

    def save(self, path: Path) -> None:
        tensors = {f"model/{name}": p.detach() for name, p in self.trained.items()}
        for i, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{i}/{index}/{name}": value for name, value in state.items()}
        draft = path.with_suffix(".draft")
        save_file(tensors, draft, {"history": json.dumps(self.history)})
        draft.replace(path)

    @torch.no_grad()
    def resume(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            self.history = json.loads(file.metadata()["history"])
            for name, p in self.trained.items():
                p.copy_(file.get_tensor(f"model/{name}"))
            keys = [key.split("/") for key in file.keys()]  # noqa: SIM118
            for i, optimizer in enumerate(self.optimizers):
                state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
                for key in (key for key in keys if key[0] == str(i)):
                    state[int(key[1])][key[2]] = file.get_tensor("/".join(key))
                optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
