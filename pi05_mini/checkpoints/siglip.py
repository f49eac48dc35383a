"""Put a published SigLIP's weights into our vision tower."""

from safetensors import safe_open

from pi05_mini.checkpoints import names
from pi05_mini.checkpoints.headers import skeleton
from pi05_mini.checkpoints.settings import typed
from pi05_mini.checkpoints.source import locate
from pi05_mini.checkpoints.transformers_files import SiglipSettings
from pi05_mini.files import Location, reading
from pi05_mini.model.siglip import Siglip


def load_siglip(source: Location) -> Siglip:
    """From a folder or a hub name. Like π0.5, this leaves behind SigLIP's pooling head and text tower."""
    found = locate(source)
    found.download([found.weights])
    with reading(source), safe_open(found.file(found.weights), "pt") as file:
        settings = typed(found.json(found.config)["vision_config"], SiglipSettings, found.config)
        tower = skeleton(settings.sizes()).vision
        state = {}
        for name, blank in tower.state_dict().items():
            theirs = names.released(f"vision.{name}").replace(names.VISION, "vision_model.")
            state[name] = file.get_tensor(theirs).float().view(blank.shape)
    tower.load_state_dict(state, assign=True)
    return tower.eval()
