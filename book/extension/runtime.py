"""Export the shipped policy for the figures that run it in the browser."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from sphinx.application import Sphinx

import pi05_mini
from book.extension.notebooks import fingerprint

SOURCES = ("model", "inputs", "kitchen", "runtime", "policy.py", "hierarchy.py")
MARK = '"policyIdentity"'  # in the data of every LiveFigure


def exported(root: Path) -> Path:
    """The folder of graphs for the package as it is now. Exporting is slow, so previews share it."""
    from pi05_mini.runtime.export import export  # ONNX takes seconds to import

    cache = root / "_build/runtime"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / fingerprint(root, SOURCES)
    with FileLock(cache.with_suffix(".lock")):
        if not folder.exists():
            for stale in cache.iterdir():
                shutil.rmtree(stale)
            with TemporaryDirectory(dir=cache) as scratch:
                export(pi05_mini.load("kitchen"), Path(scratch, "graphs"))
                Path(scratch, "graphs").rename(folder)
    return folder


def write(app: Sphinx, error: Exception | None) -> None:
    if not error and any(MARK in page.read_text(encoding="utf-8") for page in app.outdir.rglob("*.html")):
        shutil.copytree(exported(Path(app.srcdir)), app.outdir / "_static/runtime", dirs_exist_ok=True)
