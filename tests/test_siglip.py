"""Real pretrained weights in our vision tower."""

import torch
from skimage import data
from transformers import SiglipVisionModel

from pi05_mini.checkpoints.siglip import load_siglip
from pi05_mini.inputs.images import letterbox

NAME = "google/siglip-base-patch16-224"


@torch.no_grad()
def test_our_tower_agrees_with_transformers_on_a_photograph():
    photo = letterbox(data.coffee(), 224)[None]
    expected = SiglipVisionModel.from_pretrained(NAME)(pixel_values=photo).last_hidden_state
    torch.testing.assert_close(load_siglip(NAME)(photo), expected, atol=1e-3, rtol=0)
