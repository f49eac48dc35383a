"""Run the chapters through a cache that cannot go stale, and fold their titled cells."""

import hashlib
import os
import shutil
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config

from book.cells import INSTALL, title_of
from pi05_mini.widgets.notebook import SITE_BUILD


def fingerprint(root: Path, parts: tuple[str, ...] = ("",)) -> str:
    """A digest of the requirements and of the package, or some parts of it: all that outputs depend on."""
    digest, package = hashlib.sha256(), root / "pi05_mini"
    paths = [path for path in package.rglob("*") if path.relative_to(package).as_posix().startswith(parts)]
    for path in [root / "requirements.txt", *sorted(paths)]:
        # Views and styles reach the site as files, never through a cell's output.
        if path.is_file() and path.suffix not in (".js", ".css") and "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def configure_execution(app: Sphinx, config: Config) -> None:
    os.environ[SITE_BUILD] = "1"
    cache = app.outdir.parent / "executed" / fingerprint(Path(app.srcdir))
    for other in cache.parent.glob("*"):
        if other != cache:
            shutil.rmtree(other)
    config.nb_execution_cache_path = str(cache)


def fold_cells(app: Sphinx, page: str, source: list[str]) -> None:
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    notebook.cells = [cell for cell in notebook.cells if cell.source != INSTALL]
    for cell in notebook.cells:
        if title := title_of(cell):
            cell.source = cell.source.partition("\n")[2]
            cell.metadata["tags"] = ["hide-cell" if title.startswith("Solution") else "hide-input"]
            cell.metadata["mystnb"] = {"code_prompt_show": title, "code_prompt_hide": title}
    source[0] = nbformat.writes(notebook)
