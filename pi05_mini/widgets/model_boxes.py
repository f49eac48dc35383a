"""The boxes of the whole model's diagram: what each does, and where its code and its chapters are."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pi05_mini import hierarchy
from pi05_mini.inputs import images, prompt
from pi05_mini.model import flow, gemma, layers, mask, siglip
from pi05_mini.model.expert import ActionExpert
from pi05_mini.model.pi05 import Pi05
from pi05_mini.policy import Policy

CHAPTERS = {
    1: ("01-tokens", "Tokens"),
    2: ("02-attention", "Attention and heads"),
    3: ("03-block", "The block"),
    4: ("04-mask", "The mask"),
    5: ("05-action-expert", "The action expert"),
    6: ("06-flow-matching", "Flow matching"),
    7: ("07-two-clocks", "Two clocks"),
    8: ("08-why-language", "Why language?"),
}


class Box(NamedTuple):
    title: str
    role: str  # the kind of token whose colour it takes
    job: str  # the few words on the closed box
    story: str  # what the open box says
    code: list[Callable[..., Any]]
    chapters: list[int]
    released: str = ""  # what differs in the released model, besides its sizes


BOXES = {
    "picture": Box(
        title="Picture",
        role="image",
        job="What the robot sees.",
        story="A picture is shrunk to a square, and each pixel becomes three numbers from −1 to 1: "
        "its red, its green and its blue.",
        code=[images.letterbox],
        chapters=[1],
        released="It has slots for a camera on the base and one on each wrist. A missing one is masked.",
    ),
    "words": Box(
        title="Words",
        role="text",
        job="What it is told.",
        story="The model runs twice on the same picture. The first time it is told the task, and writes a "
        "subtask. The second time it is told that subtask in place of the task, and moves.",
        code=[prompt.robot_prompt, prompt.command],
        chapters=[1, 7],
        released="The released code makes only the second pass, on whatever words it is given.",
    ),
    "state": Box(
        title="State",
        role="state",
        job="Where its arm is.",
        story="Each number that the arm reports is rescaled and dropped into one of 256 bins. "
        "The bin's number is then written into the prompt, like any word.",
        code=[prompt.state_bins],
        chapters=[1],
        released="How many numbers there are depends on the robot. The LIBERO model is told none.",
    ),
    "vision": Box(
        title="Vision tower",
        role="image",
        job="Turns each patch into a vector: a list of numbers.",
        story="The picture is cut into square patches. A transformer turns each into a vector, which is a "
        "list of numbers, and one linear map, the projector, gives it the backbone's width.",
        code=[siglip.patchify, siglip.Siglip.forward, Pi05.embed_images],
        chapters=[1],
        released="Its tower is SigLIP, and takes each camera separately.",
    ),
    "table": Box(
        title="Embedding table",
        role="text",
        job="Words and state make one prompt. Each piece of it, a token, looks up its vector.",
        story="The prompt is split into tokens, and each token picks one row of a learned table. "
        "The last word of the prompt is the cue that says which answer is wanted.",
        code=[gemma.Gemma.embed],
        chapters=[1],
        released="Its prompt is padded to a fixed length, and each digit of the state is a token.",
    ),
    "row": Box(
        title="One row of tokens",
        role="text",
        job="Patches, words and state are now all alike: one vector each.",
        story="The patches come first, and then the prompt. From here on the model treats them all in the "
        "same way, and the mask lets each of them read every other.",
        code=[Pi05.embed_prefix, mask.block_mask],
        chapters=[1, 4],
    ),
    "backbone": Box(
        title="Backbone",
        role="text",
        job="A language model that can see. In each layer, every token reads the others. "
        "The words read the bright patches most.",
        story="A layer has two steps. In attention, each token gathers from the tokens that matter to it. "
        "Then a small network, the MLP, works on each token alone. Both passes use the same weights.",
        code=[gemma.Block.forward, layers.Attention.forward, Pi05.read],
        chapters=[2, 3, 4],
        released="Its backbone is Gemma.",
    ),
    "last": Box(
        title="Last token",
        role="subtask",
        job="Its vector holds what to say next.",
        story="To write, the model needs only the backbone's output at the last token. "
        "By now that token has read the picture, the task and the state.",
        code=[Pi05.next_logits],
        chapters=[7],
    ),
    "scores": Box(
        title="Next word",
        role="subtask",
        job="The same table scores every word. The best joins the row.",
        story="The vector is compared with every row of the embedding table, so this box has no parameters "
        "of its own. The best word joins the row and goes through the backbone, until the end mark wins.",
        code=[gemma.Gemma.logits, Pi05.write, Pi05.extend],
        chapters=[7],
        released="Its table can score words too, but the released code never asks it to.",
    ),
    "subtask": Box(
        title="Subtask",
        role="subtask",
        job="The next thing to do.",
        story="These words are all that the first pass hands to the second. "
        "A person can read them, or put others in their place.",
        code=[hierarchy.plan, hierarchy.move],
        chapters=[7, 8],
        released="The paper's model writes subtasks. The released code leaves that out.",
    ),
    "cache": Box(
        title="Cache",
        role="text",
        job="What each layer noted of each token.",
        story="Each layer of the backbone makes two kinds of vector for every token: a key to find it by, "
        "and a value to take from it. They are computed once, and the expert reads them at every step.",
        code=[gemma.Gemma.forward],
        chapters=[4, 5],
    ),
    "noise": Box(
        title="Noise",
        role="action",
        job="A motion starts as random numbers.",
        story="The noise has the shape of the motion that it will become. "
        "Where several motions would do, the noise decides which one comes out.",
        code=[Policy.noise],
        chapters=[6],
    ),
    "expert": Box(
        title="Action expert",
        role="action",
        job="Reads the cache, and nudges the noise toward a motion, again and again.",
        story="The expert is a narrower transformer with one token for each step of the motion. It says "
        "which way every number should change. A small step is taken that way, and it is asked again.",
        code=[ActionExpert.forward, flow.integrate],
        chapters=[5, 6],
    ),
    "actions": Box(
        title="Actions",
        role="action",
        job="A chunk of targets for the arm. It plays them, and looks again.",
        story="What is left after the last nudge is put back into the robot's units. "
        "Each of our targets says where the hand should be, and how far open.",
        code=[Policy.to_robot],
        chapters=[6, 7],
        released="A robot keeps as many numbers of each step as it needs. The rest are padding.",
    ),
}
