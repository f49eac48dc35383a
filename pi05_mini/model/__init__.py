"""π0.5 in plain PyTorch. Read in this order: config, layers, siglip, mask, gemma, expert, flow, pi05.

Shapes are written with these letters:

    B batch          C cameras        P patches a camera    T text tokens     N tokens in all
    Q queries        K keys           h heads               d head size       V vocabulary
    D backbone width E expert width   H steps in a chunk    A numbers in one action
"""

from pi05_mini.model.config import Config
from pi05_mini.model.pi05 import Pi05, Prefix
from pi05_mini.model.probe import capture

__all__ = ["Config", "Pi05", "Prefix", "capture"]
