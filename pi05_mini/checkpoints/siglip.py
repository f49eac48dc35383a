"""Put a published SigLIP's weights into our vision tower."""

from safetensors import safe_open

from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.sizes import vision_sizes
from pi05_mini.checkpoints.source import locate
from pi05_mini.files import Location, reading
from pi05_mini.model import Config
from pi05_mini.model.siglip import Siglip

BASE = {  # transformers leaves a size out of config.json when it is the base model's
    "image_size": 224,
    "patch_size": 16,
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
}


def load_siglip(source: Location) -> Siglip:
    """From a folder or a hub name. Like π0.5, this leaves behind SigLIP's pooling head and text tower."""
    found = locate(source)
    found.download([found.weights])
    with reading(source), safe_open(found.file(found.weights), "pt") as file:
        tower = skeleton(Config(**vision_sizes(BASE | found.json(found.config)["vision_config"]))).vision
        state = {}
        for name, blank in tower.state_dict().items():
            theirs = names.released(f"vision.{name}").replace(names.VISION, "vision_model.")
            state[name] = file.get_tensor(theirs).float().view(blank.shape)
    tower.load_state_dict(state, assign=True)
    return tower.eval()
