"""The book's colours, for CSS, plots, prose and equations."""

from typing import NamedTuple


class Colour(NamedTuple):
    light: str
    dark: str
    tex: str = ""  # the nearest colour that Jupyter's equations know by name; the site shows ours instead


PALETTE = {
    "image": Colour("#0a7568", "#4cc9b8", "teal"),
    "text": Colour("#2a62c4", "#84b1ff", "royalblue"),
    "state": Colour("#8a6200", "#e2b84a", "darkgoldenrod"),
    "subtask": Colour("#8d3fb5", "#d49cf5", "mediumorchid"),
    "action": Colour("#bf3d16", "#ff9470", "orangered"),
    "padding": Colour("#686d76", "#9aa1ac", "gray"),
    "ink": Colour("#1f242c", "#e4e7ec"),
    "muted": Colour("#59616d", "#a6aebb"),
    "rule": Colour("#d9dce1", "#39404b"),
    "panel": Colour("#f6f6f4", "#1d222a"),
    "paper": Colour("#ffffff", "#14181e"),
}

# Python draws with the light colours. The site swaps each for its dark partner when the theme is dark.
COLOURS = {name: colour.light for name, colour in PALETTE.items()}

_DARK_THEMES = (
    'html[data-theme="dark"]',  # the site
    'body[data-jp-theme-light="false"]',  # JupyterLab
    'html[theme="dark"]',  # Colab
    "body.vscode-dark",
)


def palette_css() -> str:
    """Define `--image`, `--text` and the rest for the light theme and the dark."""
    light = "".join(f"--{name}:{colour.light};" for name, colour in PALETTE.items())
    dark = "".join(f"--{name}:{colour.dark};" for name, colour in PALETTE.items())
    return f":root{{{light}}}\n@media screen{{{','.join(_DARK_THEMES)}{{{dark}}}}}\n"
