"""Run with the package as it was at commit 1caf8fc: save a policy and a dataset, and what they gave then.

PYTHONPATH=A_CHECKOUT_OF_IT python tests/reference/record_format_1.py OUT
"""

import sys
from pathlib import Path

import numpy as np

from pi05_mini.datasets.write import Demonstration, write
from tests.tiny import frame, tiny_policy

out = Path(sys.argv[1])
policy = tiny_policy(relative=(0, 2), flow_steps=3, play=2, state_padding=4, aliases={"hand": "wrist"})
policy.notes = {"finetune": {"subtasks": False}}
policy.save(out / "policy")

rng = np.random.default_rng(0)
states, actions = rng.random((2, 7, 3), np.float32)
greys = np.arange(7, dtype=np.uint8) * 30
pictures = np.broadcast_to(greys[:, None, None, None], (7, 16, 16, 3)).copy()
episodes = [
    Demonstration(task, {"observation.images.top": pictures[part]}, states[part], actions[part])
    for task, part in (("lay the table", slice(4)), ("clear it", slice(4, 7)))
]
write(out / "dataset", episodes, 10, ["x", "y", "gripper"])

noise = rng.normal(size=(5, 8))
chunk = policy.act({"top": frame(0), "hand": frame(1)}, [0.1, 0.2, -1.0], "go", noise=noise)
np.savez_compressed(
    out / "expected.npz", noise=noise, chunk=chunk, states=states, actions=actions, greys=greys
)
