"""What each box of the whole model's diagram holds in one kitchen, as lib/exhibits.js draws it."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pi05_mini import hierarchy
from pi05_mini.inputs.prompt import state_bins
from pi05_mini.model import Prefix, capture
from pi05_mini.policy import Answer, Observation, Policy
from pi05_mini.widgets.prompt_tokens import prompt_tokens
from pi05_mini.widgets.shipping import packed

GLIMPSED = 8  # numbers of each vector that a closed box shows
Exhibit = dict[str, Any]


class Decision(NamedTuple):
    """Both passes over one observation. Tensors have no batch axis, and are the second pass's."""

    task: str
    prompts: list[str]  # of the first pass and the second
    tokens: list[list[dict[str, str]]]  # likewise
    last: Tensor  # (D,): the first pass's output at its last token
    answer: Answer
    row: Tensor  # (N, D)
    attention: Tensor  # (layers, N, N), as the mean of the heads
    prefix: Prefix
    expert_attention: Tensor  # (N + H,), as the mean of the flow steps, layers, heads and actions
    path: Tensor  # (flow steps + 1, H, A), in the model's units
    chunk: Tensor  # (H, A), in the robot's


class Contents(NamedTuple):
    glimpse: Exhibit  # on the closed box
    exhibits: dict[str, Exhibit]  # in the open one, by heading


@torch.no_grad()
def decide(policy: Policy, observation: Observation, task: str, noise: Tensor) -> Decision:
    model = policy.model
    (asking,) = policy.prompts(observation, [task], "Subtask")
    (answer,) = hierarchy.plan(policy, observation, [task])
    (acting,) = policy.prompts(observation, [answer.text])
    with capture(model, "backbone", inputs=True) as inputs, capture(model, "backbone.*.softmax") as maps:
        prefix = policy.read(observation, [acting])
    with capture(model, "expert.*.softmax") as expert_maps:
        path = model.denoise(prefix, noise, policy.conventions.flow_steps)
    first, second = (prompt_tokens(policy.tokenizer, ids) for ids in policy.tokenize([asking, acting]))
    written = policy.tokenizer.pieces(answer.tokens)
    second = [{**token, "role": "subtask"} if token["text"] in written else token for token in second]
    return Decision(
        task=task,
        prompts=[asking, acting],
        tokens=[first, second],
        last=policy.read(observation, [asking]).hidden[0, -1],
        answer=answer,
        row=inputs["backbone"][0][0],
        attention=torch.cat([layer for (layer,) in maps.values()]).mean(1),
        prefix=prefix,
        expert_attention=torch.cat([torch.cat(calls) for calls in expert_maps.values()]).mean((0, 1, 2)),
        path=path[:, 0],
        chunk=policy.to_robot(path[-1], observation.state)[0],
    )


def vectors(values: Tensor, roles: list[str], shown: int | None = None) -> Exhibit:
    """(N, D), with a column for each vector. The colour spans two deviations either side of the mean."""
    strength = (0.5 + (values - values.mean()) / (4 * values.std())).clamp(0, 1)
    return {"kind": "grid", "strength": packed(strength[:, :shown].T), "roles": roles}


def numbers(values: Tensor) -> Exhibit:
    return {"kind": "numbers", "values": values[:GLIMPSED], "more": len(values) > GLIMPSED}


def chips(*rows: list[dict[str, str]]) -> Exhibit:
    return {"kind": "chips", "rows": rows}


def bars(labels: list[str], shares: Tensor, roles: list[str]) -> Exhibit:
    return {"kind": "bars", "labels": labels, "shares": shares, "roles": roles}


def curves(chunks: Tensor, labels: list[str]) -> Exhibit:
    """(count, H, A), side by side on one scale."""
    return {"kind": "curves", "chunks": packed(chunks.mT), "labels": labels}


def input_contents(policy: Policy, observation: Observation, decision: Decision) -> dict[str, Contents]:
    state = observation.state[0]
    bins = state_bins(policy.conventions.state.normalize(state))
    binned = [{"text": str(number), "role": "state"} for number in bins.tolist()]
    commands = [{"text": decision.task, "role": "text"}, {"text": decision.answer.text, "role": "subtask"}]
    return {
        "picture": Contents(
            {"kind": "picture"},
            {
                "The camera's picture": {"kind": "picture"},
                "Red, green and blue of its first pixel": numbers(observation.images[0, 0, :, 0, 0]),
            },
        ),
        "words": Contents(
            {"kind": "passes", "commands": commands},
            {
                "The first pass's prompt": {"kind": "text", "text": decision.prompts[0]},
                "The second pass's prompt": {"kind": "text", "text": decision.prompts[1]},
            },
        ),
        "state": Contents(
            chips(binned), {"The hand's x, y and opening": numbers(state), "Their bins": chips(binned)}
        ),
    }


def reading_contents(policy: Policy, decision: Decision) -> dict[str, Contents]:
    config, row = policy.model.config, decision.row
    patches = config.patches
    roles = ["image"] * patches + [token["role"] for token in decision.tokens[1]]
    cut = {"kind": "picture", "cuts": config.image_size // config.patch_size}
    looks = decision.attention[:, patches:, :patches].mean(1)
    gaze = {"kind": "gaze", "layers": looks / looks.amax(-1, keepdim=True)}
    first_map = decision.attention[0] / decision.attention[0].amax(-1, keepdim=True)
    keys, values = (half[0, 0] for half in decision.prefix.cache[0])
    return {
        "vision": Contents(
            cut,
            {
                "The patches": cut,
                "Their vectors: a column each, stronger where larger": vectors(
                    row[:patches], roles[:patches]
                ),
                "The first patch's vector": numbers(row[0]),
            },
        ),
        "table": Contents(
            chips(decision.tokens[1]),
            {
                "The tokens of each pass": chips(*decision.tokens),
                "The second pass's vectors, a column each": vectors(row[patches:], roles[patches:]),
                "The last token's vector": numbers(row[-1]),
            },
        ),
        "row": Contents(
            vectors(row, roles, GLIMPSED),
            {"Patches, then the prompt: a column each, stronger where larger": vectors(row, roles)},
        ),
        "backbone": Contents(
            gaze,
            {
                "The patches that the prompt reads most, left bright": gaze,
                "Layer 1: how much each token (row) reads each other (column)": {
                    "kind": "grid",
                    "strength": packed(first_map),
                    "roles": roles,
                },
            },
        ),
        "cache": Contents(
            vectors(keys, roles, 2 * GLIMPSED),
            {
                "Layer 1's keys, a column for each token": vectors(keys, roles),
                "Its values": vectors(values, roles),
            },
        ),
    }


def planning_contents(policy: Policy, decision: Decision) -> dict[str, Contents]:
    answer = decision.answer
    words = policy.tokenizer.pieces(answer.tokens)
    written = chips([{"text": word, "role": "subtask"} for word in words])

    def likeliest(place: int) -> Exhibit:
        shares, ids = answer.logits[place].softmax(-1).topk(3)
        return bars(policy.tokenizer.pieces(ids.tolist()), shares, ["subtask"] * len(ids))

    def heading(place: int) -> str:
        return f"After “{' '.join(words[:place])}”" if place else "The first word"

    whole = {"kind": "spikes", "values": decision.last}
    return {
        "last": Contents(
            whole, {"The vector, a bar for each number": whole, "It begins": numbers(decision.last)}
        ),
        "scores": Contents(likeliest(0), {heading(place): likeliest(place) for place in range(len(words))}),
        "subtask": Contents(
            chips([{"text": answer.text, "role": "subtask"}]), {"What it wrote, with the end mark": written}
        ),
    }


def moving_contents(decision: Decision) -> dict[str, Contents]:
    path, chunk = decision.path, decision.chunk
    steps = len(path) - 1
    stages = [0, steps // 2, steps]
    flow = curves(path[stages], ["noise", *(f"{stage} nudges" for stage in stages[1:])])
    patches = len(decision.row) - len(decision.tokens[1])
    parts = decision.expert_attention.split([patches, len(decision.tokens[1]), len(chunk)])
    shares = torch.stack([part.sum() for part in parts])
    noise = curves(path[:1], [""])
    route = {"kind": "picture", "route": chunk[:, :2]}
    return {
        "noise": Contents(
            noise, {"A line for each number of a step": noise, "The first step": numbers(path[0, 0])}
        ),
        "expert": Contents(
            flow,
            {
                "From noise to a motion": flow,
                "Where its attention goes, on average": bars(
                    ["patches", "prompt", "actions"], shares, ["image", "text", "action"]
                ),
            },
        ),
        "actions": Contents(
            route,
            {
                "The hand's route, which ends at the ring": route,
                "x (solid), y (dashed) and opening (dotted), step by step": curves(chunk[None], [""]),
                "The last target": numbers(chunk[-1]),
            },
        ),
    }


def contents(policy: Policy, observation: Observation, decision: Decision) -> dict[str, Contents]:
    return {
        **input_contents(policy, observation, decision),
        **reading_contents(policy, decision),
        **planning_contents(policy, decision),
        **moving_contents(decision),
    }
