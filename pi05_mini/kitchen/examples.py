"""The kitchen's training data, made fresh for every step. Its four sources mirror the paper's (§IV-C)."""

import random
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from pi05_mini.inputs.fast import Fast
from pi05_mini.inputs.prompt import DESIGNS, command, question_prompt, state_bins
from pi05_mini.kitchen import language, scenes, teacher, world
from pi05_mini.kitchen.camera import camera
from pi05_mini.kitchen.scenes import Kitchen
from pi05_mini.kitchen.teacher import ANY
from pi05_mini.kitchen.things import COLOURS, PLACES, WEB_ONLY
from pi05_mini.kitchen.world import Scene
from pi05_mini.policy import Observation, Policy
from pi05_mini.seeds import chooser, seeded
from pi05_mini.training.loader import Data
from pi05_mini.training.losses import Batch, make_batch

WEB_PAIRS = (*scenes.SEEN_PAIRS, *product(COLOURS, WEB_ONLY))
FAST_SCALE, FAST_SIZE = 2.0, 192  # far coarser than the paper's 10 and 1024, to keep sequences short


class Shares(NamedTuple):
    """How many examples of each source a step has."""

    actions: int
    subtasks: int  # the next subtask, in an episode that is going well
    corrections: int  # the next subtask, just after a mistake
    web: int  # questions about pictures with no robot in them


@dataclass(frozen=True)
class Mixture:
    """What is taught, and when. As in the paper (§IV-D), the expert and the corrections join in stage two."""

    stage_one: Shares = Shares(actions=8, subtasks=12, corrections=0, web=44)  # noqa: RUF009
    stage_two: Shares = Shares(actions=26, subtasks=24, corrections=6, web=8)  # noqa: RUF009
    switch: float = 0.34  # the share of the steps in stage one
    fast: bool = True  # the backbone writes each chunk as FAST tokens
    locations: bool = True  # and first says where the hand is going, as the paper's does with bounding boxes
    commands: float = 0.85  # the share of chunks that come with a subtask, and not with the task alone


class Examples(NamedTuple):
    observation: Observation
    prompts: list[str]
    answers: list[str]
    actions: Tensor | None = None  # (B, CHUNK, 3), in robot units


def coordinates(points: Tensor) -> list[str]:
    """Points (B, 2) in the same bins as the hand's position in the prompt."""
    return [f"{x} {y}" for x, y in state_bins(2 * points - 1).clamp(min=0).tolist()]


def moments(
    kitchen: Kitchen, count: int, rng: Generator, progress: float, mistakes: float
) -> tuple[Scene, Tensor]:
    scene = scenes.reset(kitchen, count, rng)
    goal = scenes.goals(kitchen, scene, rng)
    goal[9::10] = goal.roll(1, dims=0)[9::10]  # a neighbour's goal, which may name nothing that is there
    return scenes.midway(scene, goal, rng, progress=progress, mistakes=mistakes), goal


def any_subtask(scene: Scene, rng: Generator) -> Tensor:
    """A subtask that can be done, whether or not the goal calls for it."""
    count = len(scene.hand)
    put = scene.held.any(dim=1, keepdim=True) & scenes.chance(0.6, (count, 1), rng)
    place = torch.randint(len(PLACES), (count,), generator=rng)
    thing = scenes.one_of(world.in_play(scene), rng)
    return torch.where(put, teacher.put_in(scene, place), teacher.pick_up(scene, thing))


class Lessons:
    """Examples from one kitchen, for one policy."""

    def __init__(self, policy: Policy, kitchen: Kitchen, mixture: Mixture) -> None:
        self.policy, self.kitchen, self.mixture = policy, kitchen, mixture
        self.camera = camera(policy.model.config.image_size)
        rng = seeded(0)
        scene, goal = moments(scenes.SMALL, 2000, rng, progress=0.4, mistakes=0.1)
        chunks = policy.to_model(teacher.act(scene, teacher.plan(scene, goal)), world.state(scene))
        self.fast = Fast.fit(chunks, FAST_SCALE, FAST_SIZE)

    def vary(self, rng: Generator) -> random.Random | None:
        return chooser(rng) if self.kitchen.all_wordings else None

    def actions(self, count: int, rng: Generator) -> Examples:
        """Chunks, mostly under a random subtask: the picture alone would give away the next one in line."""
        scene, goal = moments(self.kitchen, count, rng, progress=0.5, mistakes=0.15)
        told = scenes.chance(self.mixture.commands, (count, 1), rng)
        subtask = torch.where(
            told & scenes.chance(0.8, (count, 1), rng), any_subtask(scene, rng), teacher.plan(scene, goal)
        )
        if self.kitchen.all_wordings:  # "pick up the mug", "pick up the red thing"
            vague = told & (torch.randint(16, (count, 1), generator=rng) == torch.tensor([0, 1, -1]))
            vague[:, :2] |= told & (subtask[:, 2:] >= 0) & scenes.chance(0.25, (count, 1), rng)  # "put it in"
            subtask = torch.where(vague, ANY, subtask)
        # One design for the whole batch, or the short prompts would be padded to the long ones' length.
        vary, design = self.vary(rng), chooser(rng).choices(DESIGNS, weights=(2, 1))[0]
        tasks = [language.say_goal(row, vary) for row in goal.tolist()]
        texts = [
            command(task, language.say_subtask(row, vary), design) if has_subtask else task
            for task, row, (has_subtask,) in zip(tasks, subtask.tolist(), told.tolist(), strict=True)
        ]
        observation = self.camera.observe(scene)
        where = coordinates(teacher.aim(scene, subtask))
        return Examples(
            observation, self.policy.prompts(observation, texts), where, teacher.act(scene, subtask)
        )

    def subtasks(self, count: int, rng: Generator, mistakes: float = 0.0) -> Examples:
        scene, goal = moments(self.kitchen, count, rng, progress=0.7, mistakes=mistakes)
        observation, vary = self.camera.observe(scene), self.vary(rng)
        tasks = [language.say_goal(row, vary) for row in goal.tolist()]
        answers = [language.say_subtask(row) for row in teacher.plan(scene, goal).tolist()]
        return Examples(observation, self.policy.prompts(observation, tasks, "Subtask"), answers)

    def web(self, count: int, rng: Generator) -> Examples:
        """Locate a named thing, or name the leftmost. Only here do bottles and apples appear.

        The pictures with just two things matter: on those the model first finds out what names are for.
        """
        scene = scenes.reset(Kitchen(2, 4, self.kitchen.counters), count, rng, WEB_PAIRS)
        locate = scenes.chance(0.8, (count, 1), rng)
        leftmost = world.least(scene.position[..., 0], scene.present)
        thing = torch.where(locate, scenes.one_of(scene.present, rng), leftmost)
        names = [language.noun(colour, kind) for colour, kind, _ in teacher.pick_up(scene, thing).tolist()]
        points = coordinates(teacher.of(thing, scene.position))
        pairs = [
            (language.WHERE.format(things=f"the {name}"), point) if where else (language.WHAT, name)
            for name, point, (where,) in zip(names, points, locate.tolist(), strict=True)
        ]
        prompts = [question_prompt(question) for question, _ in pairs]
        return Examples(self.camera.observe(scene, robot=False), prompts, [answer for _, answer in pairs])

    def action_batch(self, count: int, rng: Generator, flow: bool = True) -> Batch:
        mixture, policy = self.mixture, self.policy
        observation, prompts, where, actions = self.actions(count, rng)
        assert actions is not None
        answers: list[list[int]] = policy.tokenizer.encode(where if mixture.locations else [""] * len(where))
        if mixture.fast:  # as in openpi, FAST tokens count down from the vocabulary's end
            last, chunks = policy.model.config.vocab_size - 1, policy.to_model(actions, observation.state)
            for answer, tokens in zip(answers, self.fast.encode(chunks), strict=True):
                answer += [last - token for token in tokens]
        scored = answers if mixture.fast or mixture.locations else [None] * len(answers)
        return make_batch(policy, observation, prompts, scored, actions if flow else None)

    def text_batch(self, shares: Shares, rng: Generator) -> Batch:
        sources = []
        if robot := shares.subtasks + shares.corrections:
            sources.append(self.subtasks(robot, rng, mistakes=shares.corrections / robot))
        if shares.web:
            sources.append(self.web(shares.web, rng))
        observation = Observation(
            *map(torch.cat, zip(*(source.observation for source in sources), strict=True))
        )
        prompts = [prompt for source in sources for prompt in source.prompts]
        answers = self.policy.tokenizer.encode([answer for source in sources for answer in source.answers])
        return make_batch(self.policy, observation, prompts, answers)


def curriculum(policy: Policy, kitchen: Kitchen, mixture: Mixture, steps: int) -> Data:
    """The trainer's data: actions in part 0 of each step, and text in part 1.

    Stage one keeps to one counter. Among many, a new model takes far longer to notice the things at all.
    """
    second = Lessons(policy, kitchen, mixture)
    first = copy(second)  # with the same FAST coder
    first.kitchen = replace(kitchen, counters=kitchen.counters[:1])

    def data(step: int, part: int, rng: Generator) -> Batch:
        early = step < mixture.switch * steps
        lessons, shares = (first, mixture.stage_one) if early else (second, mixture.stage_two)
        if part == 1:
            return lessons.text_batch(shares, rng)
        return lessons.action_batch(shares.actions, rng, flow=not early)

    return data
