"""A dataset as the trainer's batches. Threads decode the next step's pictures during the present one."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from pi05_mini.datasets import Dataset
from pi05_mini.policy import Observation, Policy
from pi05_mini.seeds import generator
from pi05_mini.training.losses import Batch, make_batch

# With subtask labels, examples take turns: two chunks under the subtask, the subtask itself as text, and a
# chunk under the task alone, so that the policy also runs with no planner.
TURNS = ("under subtask", "subtask", "under subtask", "under task")
DECODERS = 4


class Feed:
    def __init__(
        self,
        policy: Policy,
        dataset: Dataset,
        cameras: Sequence[str],
        sizes: Sequence[int],
        subtasks: bool,
        seed: int,
    ) -> None:
        """`cameras` are the dataset's, in the policy's order, and `sizes` those of a step's parts."""
        self.policy, self.dataset, self.sizes, self.subtasks, self.seed = (
            policy,
            dataset,
            sizes,
            subtasks,
            seed,
        )
        self.cameras = dict(zip(policy.cameras, cameras, strict=True))
        self.pool = ThreadPoolExecutor(DECODERS, initializer=torch.set_num_threads, initargs=(1,))
        self.ahead: dict[tuple[int, int], Future[Batch]] = {}

    def __call__(self, step: int, part: int, rng: torch.Generator) -> Batch:
        batch = self.ahead.pop((step, part), None) or self.pool.submit(self.batch, step, part)
        self.ahead[step + 1, part] = self.pool.submit(self.batch, step + 1, part)
        return batch.result()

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
        # Drawn with replacement, from a stream of their own: any process can make any part at any time.
        frames = torch.randint(
            len(dataset), (self.sizes[part],), generator=generator(self.seed, step, part, 1)
        )
        observation = self.observe(frames.tolist())
        actions, valid = map(torch.from_numpy, dataset.chunks(frames.numpy(), policy.model.config.horizon))
        prompts, answers = [], []
        for i, frame in enumerate(frames.tolist()):
            subtask = dataset.subtask(frame) if self.subtasks else None
            turn = TURNS[(step + sum(self.sizes[:part]) + i) % len(TURNS)] if subtask else "under task"
            words = subtask if subtask and turn == "under subtask" else dataset.task(frame)
            one = Observation(*(field[i : i + 1] for field in observation))
            prompts += policy.prompts(one, [words], "Subtask" if turn == "subtask" else "Action")
            answers.append(policy.tokenizer.encode([subtask])[0] if subtask and turn == "subtask" else None)
            valid[i] &= turn != "subtask"
        return make_batch(policy, observation, prompts, answers, actions if valid.any() else None, valid)
