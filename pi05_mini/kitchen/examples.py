"""The kitchen's training data, made fresh for every step. Its four sources mirror the paper's (§IV-C)."""

import random
from dataclasses import dataclass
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
from pi05_mini.training.losses import Batch, make_batch

WEB_PAIRS = (*scenes.SEEN_PAIRS, *product(COLOURS, WEB_ONLY))
FAST_SCALE, FAST_SIZE = 2.0, 192  # far coarser than the paper's 10 and 1024, to keep sequences short


@dataclass(frozen=True)
class Mixture:
    """How many examples of each source a step has, and what they teach."""

    actions: int = 32
    subtasks: int = 14  # the next subtask, in an episode that is going well
    corrections: int = 4  # the next subtask, just after a mistake
    web: int = 14  # questions about pictures with no robot in them
    fast: bool = True  # the backbone writes each chunk as FAST tokens
    locations: bool = True  # and first says where the hand is going, as the paper's does with bounding boxes
    commands: float = 0.88  # the share of chunks that come with a subtask, and not with the task alone
    stage_one: float = 0.25  # the share of the steps before the expert and the corrections join

    @property
    def size(self) -> int:
        return self.actions + self.subtasks + self.corrections + self.web


class Examples(NamedTuple):
    observation: Observation
    prompts: list[str]
    answers: list[str]
    actions: Tensor | None = None  # (B, CHUNK, 3), in robot units


def coordinates(points: Tensor) -> list[str]:
    """Points (B, 2) in the same bins as the hand's position in the prompt."""
    return [f"{x} {y}" for x, y in state_bins(2 * points - 1).clamp(min=0).tolist()]


def chooser(rng: Generator) -> random.Random:
    """Python's own generator is the quicker one for picking words."""
    return random.Random(int(torch.randint(2**62, (), generator=rng)))


def moments(kitchen: Kitchen, count: int, rng: Generator, progress: float, mistakes: float) -> tuple[Scene, Tensor]:
    scene = scenes.reset(kitchen, count, rng)
    goal = scenes.goals(kitchen, scene, rng)
    return scenes.midway(scene, goal, rng, progress=progress, mistakes=mistakes), goal


def any_subtask(scene: Scene, rng: Generator) -> Tensor:
    """A subtask that can be done, whether or not the goal calls for it."""
    count = len(scene.hand)
    put = scene.held.any(dim=1, keepdim=True) & scenes.chance(0.6, (count, 1), rng)
    place = torch.randint(len(PLACES), (count,), generator=rng)
    thing = scenes.one_of(world.in_play(scene), rng)
    return torch.where(put, teacher.put_in(place), teacher.pick_up(scene, thing))


class Lessons:
    """Called with a step, it gives the trainer actions (part 0) or text (part 1)."""

    def __init__(self, policy: Policy, kitchen: Kitchen, mixture: Mixture, steps: int) -> None:
        self.policy, self.kitchen, self.mixture, self.steps = policy, kitchen, mixture, steps
        self.camera = camera(policy.model.config.image_size)
        rng = Generator().manual_seed(0)
        scene, goal = moments(kitchen, 2000, rng, progress=0.4, mistakes=0.1)
        chunks = policy.to_model(teacher.act(scene, teacher.plan(scene, goal)), world.state(scene))
        self.fast = Fast.fit(chunks, FAST_SCALE, FAST_SIZE)

    def vary(self, rng: Generator) -> random.Random | None:
        return chooser(rng) if self.kitchen.all_wordings else None

    def actions(self, count: int, rng: Generator) -> Examples:
        """Chunks, mostly under a random subtask. Were it always the next one, the picture would give it away."""
        scene, goal = moments(self.kitchen, count, rng, progress=0.5, mistakes=0.15)
        told = scenes.chance(self.mixture.commands, (count, 1), rng)
        subtask = torch.where(told & scenes.chance(0.8, (count, 1), rng), any_subtask(scene, rng), teacher.plan(scene, goal))
        if self.kitchen.all_wordings:  # "pick up the mug", "pick up the red thing"
            vague = told & (torch.randint(16, (count, 1), generator=rng) == torch.tensor([0, 1, -1]))
            subtask = torch.where(vague, ANY, subtask)
        vary, designs = self.vary(rng), chooser(rng).choices(DESIGNS, weights=(2, 1), k=count)
        tasks = [language.say_goal(row, vary) for row in goal.tolist()]
        texts = [
            command(task, language.say_subtask(row, vary), design) if has_subtask else task
            for task, row, design, (has_subtask,) in zip(tasks, subtask.tolist(), designs, told.tolist(), strict=True)
        ]
        observation = self.camera.observe(scene)
        where = coordinates(teacher.aim(scene, subtask))
        return Examples(observation, self.policy.prompts(observation, texts), where, teacher.act(scene, subtask))

    def subtasks(self, count: int, rng: Generator, mistakes: float = 0.0) -> Examples:
        scene, goal = moments(self.kitchen, count, rng, progress=0.7, mistakes=mistakes)
        observation, vary = self.camera.observe(scene), self.vary(rng)
        tasks = [language.say_goal(row, vary) for row in goal.tolist()]
        answers = [language.say_subtask(row) for row in teacher.plan(scene, goal).tolist()]
        return Examples(observation, self.policy.prompts(observation, tasks, "Subtask"), answers)

    def web(self, count: int, rng: Generator) -> Examples:
        """Locate a named thing, or name a located one. Only here do bottles and apples appear."""
        scene = scenes.reset(Kitchen(4, 5, self.kitchen.counters), count, rng, WEB_PAIRS)
        names = map(language.noun, scene.colour[:, 0].tolist(), scene.kind[:, 0].tolist())
        locate = scenes.chance(0.7, (count,), rng).tolist()
        questions, answers = [], []
        for name, point, where in zip(names, coordinates(scene.position[:, 0]), locate, strict=True):
            question = language.WHERE.format(things=f"the {name}") if where else language.WHAT.format(point=point)
            questions.append(question_prompt(question))
            answers.append(point if where else name)
        return Examples(self.camera.observe(scene, robot=False), questions, answers)

    def __call__(self, step: int, part: int, rng: Generator) -> Batch:
        stage_one = step < self.mixture.stage_one * self.steps
        return self.text_batch(rng, stage_one) if part else self.action_batch(rng, stage_one)

    def action_batch(self, rng: Generator, stage_one: bool = False) -> Batch:
        mixture, policy = self.mixture, self.policy
        observation, prompts, where, actions = self.actions(mixture.actions, rng)
        assert actions is not None
        answers: list[list[int]] = policy.tokenizer.encode(where if mixture.locations else [""] * len(where))
        if mixture.fast:  # as in openpi, FAST tokens count down from the vocabulary's end
            last, chunks = policy.model.config.vocab_size - 1, policy.to_model(actions, observation.state)
            for answer, tokens in zip(answers, self.fast.encode(chunks), strict=True):
                answer += [last - token for token in tokens]
        scored = answers if mixture.fast or mixture.locations else [None] * len(answers)
        return make_batch(policy, observation, prompts, scored, None if stage_one else actions)

    def text_batch(self, rng: Generator, stage_one: bool = False) -> Batch:
        mixture, sources = self.mixture, []
        if robot := mixture.subtasks + mixture.corrections:
            sources.append(self.subtasks(robot, rng, mistakes=0 if stage_one else mixture.corrections / robot))
        if mixture.web:
            sources.append(self.web(mixture.web, rng))
        observation = Observation(*map(torch.cat, zip(*(source.observation for source in sources), strict=True)))
        prompts = [prompt for source in sources for prompt in source.prompts]
        answers = self.policy.tokenizer.encode([answer for source in sources for answer in source.answers])
        return make_batch(self.policy, observation, prompts, answers)
