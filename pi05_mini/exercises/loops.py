"""Checks for the four loops of chapter 15: writing, denoising, working and learning."""

from copy import deepcopy
from functools import partial
from itertools import islice, takewhile
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from pi05_mini.exercises.comparison import Function, Wrong, compare, difference
from pi05_mini.exercises.specimen import (
    SIZES,
    Inputs,
    every_camera,
    inputs,
    on_weights,
    prefix_of,
    tiny_model,
)
from pi05_mini.hierarchy import DONE
from pi05_mini.inputs.tokenizer import EOS
from pi05_mini.model import Pi05, Prefix, flow
from pi05_mini.training.losses import Batch, text_loss


def _writer() -> Pi05:
    """A random model with keen attention, which does not choose EOS."""
    model = tiny_model()
    model.backbone.table.mul_(0.3)
    model.backbone.table[EOS] = 0
    for block in model.backbone.blocks:
        block.get_parameter("query.weight").mul_(8)
        block.get_parameter("out.weight").mul_(3)
    return model


def check_write(answer: Function) -> None:
    def after(images: Tensor, row: list[int], model: Pi05) -> Prefix:
        tokens = torch.tensor([row])
        real = torch.ones_like(tokens, dtype=torch.bool)
        return prefix_of(model, Inputs(images, tokens, real, ~real))

    def unstopped(images: Tensor, prompt: list[int], model: Pi05, limit: int) -> list[int]:
        return [int(token) for token, _ in islice(model.write(after(images, prompt, model)), limit)]

    def right(*arguments: Any) -> list[int]:
        return list(takewhile(lambda token: token != EOS, unstopped(*arguments)))

    def both_ways(images: Tensor, prompt: list[int], model: Pi05, limit: int) -> list[int]:
        written: list[int] = []
        for _ in range(limit):
            written += right(images, prompt + written, model, 1)
        return written

    images, prompt = inputs("p").images, [2, 11, 7]
    while True:  # many a random model says one token over and over, which would hide mistakes
        rambler = _writer()
        said = right(images, prompt, rambler, 12)
        if len(set(said)) > 3 and said != both_ways(images, prompt, rambler, 12):
            break
    finisher = deepcopy(rambler)
    last_new = max(said, key=said.index)
    finisher.backbone.table[EOS] = 1.01 * finisher.backbone.table[last_new]
    cases = {
        "a model that ends its answer": (images, prompt, finisher, 12),
        "a model that runs on past the limit": (images, prompt, rambler, 12),
    }
    mistakes = {
        "The result begins with the prompt. Return only what was written.": (
            lambda images, prompt, *rest: prompt + right(images, prompt, *rest)
        ),
        "The closing EOS is not part of the answer.": lambda *given: [*right(*given), EOS],
        "It writes on after EOS.": unstopped,
        "The written tokens are read as part of the prompt. Flag them as the answer.": both_ways,
    }
    compare(on_weights(answer), right, cases, mistakes)


def check_denoise(answer: Function) -> None:
    def field(draft: Tensor, t: Tensor) -> Tensor:
        if not isinstance(t, Tensor) or t.shape != draft.shape[:1]:
            raise Wrong("The field takes a tensor of times, one for each example: its shape is (B,).")
        return draft.sin() + 3 * t[:, None, None] * draft.cos()

    def right(field: Function, noise: Tensor, steps: int) -> Tensor:
        return flow.integrate(field, noise, steps)[-1]

    def following(change: Function) -> Function:
        return lambda _, noise, steps: right(partial(change, steps), noise, steps)

    noise = torch.randn(2, 5, 4)
    mistakes = {
        "The velocity points towards the noise. Subtract it.": following(lambda n, x, t: -field(x, t)),
        "The time runs upwards. It should start at 1, which is noise.": following(
            lambda n, x, t: field(x, 1 - t)
        ),
        "Each step takes the whole velocity. Take 1/steps of it.": following(lambda n, x, t: n * field(x, t)),
        "The time is one step ahead. The first step is taken at t = 1.": following(
            lambda n, x, t: field(x, t - 1 / n)
        ),
    }
    compare(answer, right, {"10 steps": (field, noise, 10), "4 steps": (field, noise, 4)}, mistakes)


class _Rehearsal:
    """Stands in for the robot, the planner and the expert, and objects to whatever comes out of turn."""

    TASK, HORIZON = "clean the kitchen", 5

    def __init__(self, subtasks: list[str], play: int) -> None:
        self.subtasks, self.play = subtasks, play
        self.said: list[str] = []
        self.played: list[tuple[int, int]] = []

    def observe(self) -> tuple[str, int]:
        return "images", len(self.played)

    def plan(self, images: str, state: int, task: str) -> str:
        if self.said and self.said[-1] == DONE:
            raise Wrong('The planner said "done", and the loop went on.')
        if len(self.said) == len(self.subtasks):
            raise Wrong("The loop runs past its limit.")
        if task != self.TASK:
            raise Wrong(f"The planner was given {task!r}. It should get the task every time.")
        if len(self.played) != self.play * len(self.said):
            raise Wrong(f"{len(self.played)} actions were played from a chunk, when `play` was {self.play}.")
        if state != len(self.played):
            raise Wrong("The planner is looking at an old observation. Observe afresh at each boundary.")
        self.said.append(self.subtasks[len(self.said)])
        return self.said[-1]

    def act(self, images: str, state: int, subtask: str) -> list[tuple[int, int]]:
        if not self.said or subtask != self.said[-1]:
            raise Wrong(f"The expert was given {subtask!r}. It should get the new subtask, and nothing else.")
        if subtask == DONE:
            raise Wrong('"done" is no command for the expert. Stop before acting on it.')
        return [(len(self.said), i) for i in range(self.HORIZON)]

    def step(self, action: tuple[int, int]) -> None:
        chunk, i = divmod(len(self.played), self.play)
        if action != (chunk + 1, i):
            raise Wrong("Play the first `play` actions of each chunk, one at a time, and then plan again.")
        self.played.append(action)


def check_two_clocks(answer: Function) -> None:
    chore = ["pick up the red mug", "put the red mug in the sink", DONE]
    for subtasks, play, limit in [(chore, 5, 9), (chore, 2, 9), (chore[:1] * 4, 5, 4)]:
        robot = _Rehearsal(subtasks, play)
        said = answer(robot, robot.TASK, robot.plan, robot.act, play, limit)
        if robot.said != subtasks:
            raise Wrong(f"The loop stopped after {len(robot.said)} of {len(subtasks)} subtasks.")
        if said != subtasks:
            raise Wrong(f"The robot did its work. But the result is {said!r}, and should be {subtasks!r}.")


def _loss(batch: Batch, noise: Tensor, t: Tensor, model: Pi05, alpha: float = 10, sign: int = 1) -> Tensor:
    assert batch.actions is not None
    prefix = model.read(batch.images, batch.image_mask, batch.tokens, batch.token_mask, batch.answer)
    error = flow.loss(lambda x, t: sign * model.velocity(prefix, x, t), batch.actions, noise, t)
    return text_loss(model, prefix, batch) + alpha * error.mean()


def _check_loss(found: Any, batch: Batch, noise: Tensor, t: Tensor, model: Pi05) -> None:
    loss = partial(_loss, batch, noise, t, model)
    fault = difference(found, loss().item(), "the loss")
    if fault is None:
        return
    prefix = model.read(batch.images, batch.image_mask, batch.tokens, batch.token_mask, batch.answer)

    def with_text(prefix: Prefix, batch: Batch) -> Tensor:
        return loss() - loss(alpha=0) + text_loss(model, prefix, batch)

    mistakes = {
        "The flow loss should count ten times.": loss(alpha=1),
        "The flow's target has the wrong sign. It is the noise minus the actions.": loss(sign=-1),
        "Each token is predicted from its own output. Use the output of the token before it.": with_text(
            prefix._replace(hidden=prefix.hidden.roll(-1, dims=1)), batch
        ),
        "The prompt's tokens are scored too. Score only the answer's.": with_text(
            prefix, batch._replace(answer=batch.token_mask)
        ),
    }
    for advice, value in mistakes.items():
        if difference(found, value.item()) is None:
            raise Wrong(advice)
    raise Wrong(f"Given a batch of 2, {fault}.")


def check_train_step(answer: Function) -> None:
    model, (images, tokens, real, written) = tiny_model(), inputs("pppaaa", "ppaa--")
    actions, noise = torch.randn(2, 2, SIZES.horizon, SIZES.action_dim)
    batch = Batch(images, every_camera(images), tokens, real, written, actions)
    t = torch.tensor([0.23, 0.07])
    start = parameters_to_vector(model.parameters())

    with torch.enable_grad():
        _loss(batch, noise, t, model).backward()
        gradient = torch.cat(
            [weight.grad.flatten() for weight in model.parameters() if weight.grad is not None]
        )
        # That gradient stays, as an earlier step's would. Turned round, it outweighs a new one.
        for weight in model.parameters():
            weight.grad = -2 * weight.grad if weight.grad is not None else None
        found = on_weights(answer)(
            batch, noise.clone(), t.clone(), model, torch.optim.SGD(model.parameters(), 1.0)
        )
    moved = start - parameters_to_vector(model.parameters())
    nn.utils.vector_to_parameters(start, model.parameters())

    _check_loss(found, batch, noise, t, model)
    agreement = torch.cosine_similarity(moved, gradient, dim=0)
    if not moved.any():
        raise Wrong("The loss is right, but no weight moved. Call backward, and then the optimiser's step.")
    if agreement < -0.99:
        raise Wrong("The weights moved uphill. Zero the last step's gradient before you call backward.")
    if agreement < 0.999:
        raise Wrong("The loss is right, but its gradient is not. Does a detach or an item() cut it off?")
    if abs(moved.norm() - 1) > 0.01:
        raise Wrong(f"The gradient's length is {moved.norm():.3g}. Clip it to 1, between backward and step.")
