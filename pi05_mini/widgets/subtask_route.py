"""The tokens of the planning pass and of the acting pass, under each design."""

from typing import Any

import traitlets

from pi05_mini.inputs.prompt import DESIGNS, command
from pi05_mini.policy import Observation, Policy
from pi05_mini.widgets.figure import Figure
from pi05_mini.widgets.prompt_tokens import prompt_tokens


class SubtaskRoute(Figure):
    design = traitlets.Enum(DESIGNS, "replace").tag(sync=True)

    def __init__(
        self, policy: Policy, observation: Observation, task: str, *, caption: str, **state: Any
    ) -> None:
        config, tokenizer = policy.model.config, policy.tokenizer
        [asking] = policy.prompts(observation, [task], "Subtask")
        [answer] = policy.write(observation, [asking])
        [said] = tokenizer.encode([answer.text])
        picture = {"text": f"{config.patches} patches", "role": "image"}

        def acting(text: str) -> list[dict[str, str]]:
            [ids] = policy.tokenize(policy.prompts(observation, [text]))
            tokens = prompt_tokens(tokenizer, ids)
            start = max(i for i in range(len(ids)) if ids[i : i + len(said)] == said)
            for token in tokens[start : start + len(said)]:
                token["role"] = "subtask"
            return [picture, *tokens]

        data = {
            "asking": [picture, *prompt_tokens(tokenizer, policy.tokenize([asking])[0])],
            "written": [{"text": piece, "role": "subtask"} for piece in tokenizer.pieces(answer.tokens)],
            "acting": {design: acting(command(task, answer.text, design)) for design in DESIGNS},
            "actions": [{"text": f"{config.horizon} action tokens", "role": "action"}],
        }
        super().__init__(data=data, caption=caption, **state)
