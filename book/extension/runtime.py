"""Export the shipped policy for the figures that run it in the browser."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from sphinx.application import Sphinx

from book.extension.fingerprints import fingerprint, snapshot

# The export cannot import the layers above its own. Any other module may change its graphs.
ABOVE = tuple(f"pi05_mini.{layer}" for layer in ("experiments", "bench", "exercises", "widgets", "cli"))
MARK = '"policyIdentity"'  # in the data of every LiveFigure
EXPORT = """import pathlib, sys, pi05_mini
from pi05_mini.runtime.driver.export import export
export(pi05_mini.load("kitchen"), pathlib.Path(sys.argv[1]))"""


def version(root: Path) -> str:
    return fingerprint(snapshot(root), lambda module: not module.startswith(ABOVE))


def exported(root: Path) -> Path:
    """The folder of graphs for the package as it is now. Exporting is slow, so previews share it."""
    cache = root / "_build/runtime"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / version(root)
    with FileLock(cache.with_suffix(".lock")):
        if not folder.exists():
            for stale in cache.iterdir():
                shutil.rmtree(stale)
            with TemporaryDirectory(dir=cache) as scratch:
                graphs = Path(scratch, "graphs")
                subprocess.run([sys.executable, "-c", EXPORT, graphs], cwd=root, check=True)
                graphs.rename(folder)
    return folder


def write(app: Sphinx) -> None:
    if any(MARK in page.read_text(encoding="utf-8") for page in app.outdir.rglob("*.html")):
        shutil.copytree(exported(Path(app.srcdir)), app.outdir / "_static/runtime", dirs_exist_ok=True)
