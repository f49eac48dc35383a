"""A dataset as the trainer's batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from pi05_mini.datasets import Dataset
from pi05_mini.policy import Observation, Policy
from pi05_mini.seeds import generator
from pi05_mini.training.losses import Batch, make_batch

# With subtask labels, examples take turns: two chunks under the subtask, the subtask itself as text, and a
# chunk under the task alone, so that the policy also runs with no planner.
TURNS = ("under subtask", "subtask", "under subtask", "under task")


@dataclass(frozen=True)
class Feed:
    policy: Policy
    dataset: Dataset
    cameras: Mapping[str, str]  # the policy's name -> the dataset's
    batch_size: int
    micro_batch: int
    subtasks: bool
    seed: int

    @property
    def parts(self) -> int:
        return -(-self.batch_size // self.micro_batch)

    def __call__(self, step: int, part: int, rng: torch.Generator) -> Batch:
        return self.batch(step, part)

    def observe(self, frames: Sequence[int]) -> Observation:
        """Through `Policy.observe`, so that training sees exactly what the robot's pictures will become."""
        dataset = self.dataset
        seen = [
            self.policy.observe(
                {name: dataset.picture(frame, camera) for name, camera in self.cameras.items()},
                dataset.rows["state"][frame],
            )
            for frame in frames
        ]
        return Observation(*map(torch.cat, zip(*seen, strict=True)))

    def batch(self, step: int, part: int) -> Batch:
        policy, dataset = self.policy, self.dataset
        # Drawn with replacement, a whole step's at once: they are the same whatever the micro-batch.
        drawn = torch.randint(len(dataset), (self.batch_size,), generator=generator(self.seed, step, 0, 1))
        start = part * self.micro_batch
        frames = drawn[start : start + self.micro_batch]
        observation = self.observe(frames.tolist())
        actions, valid = map(torch.from_numpy, dataset.chunks(frames.numpy(), policy.model.config.horizon))
        prompts, answers = [], []
        for i, frame in enumerate(frames.tolist()):
            subtask = dataset.subtask(frame) if self.subtasks else None
            turn = TURNS[(step + start + i) % len(TURNS)] if subtask else "under task"
            words = subtask if subtask and turn == "under subtask" else dataset.task(frame)
            one = Observation(*(field[i : i + 1] for field in observation))
            prompts += policy.prompts(one, [words], "Subtask" if turn == "subtask" else "Action")
            answers.append(policy.tokenizer.encode([subtask])[0] if subtask and turn == "subtask" else None)
            valid[i] &= turn != "subtask"
        return make_batch(policy, observation, prompts, answers, actions if valid.any() else None, valid)
