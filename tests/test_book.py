"""The form of the chapters, and the parts of the site's build that need no browser."""

import json
import re
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from bs4 import BeautifulSoup

from book.cells import stored_form
from book.extension.notebooks import fingerprint
from book.extension.repository import web_address
from pi05_mini import Error
from pi05_mini.widgets.one_head import OneHead
from pi05_mini.widgets.shipping import packed, plain

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted([*ROOT.glob("chapters/*.ipynb"), *ROOT.glob("book/*.ipynb")])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_is_listed_stored_plainly_and_free_of_directives(path):
    assert f"{path.parent.name}/{path.stem}\n" in (ROOT / "_toc.yml").read_text()
    notebook = nbformat.read(path, as_version=4)
    assert notebook == stored_form(notebook), f"run: python -m book.cells {path} {path}"
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.findall(r"```\{|:::|\{[\w:]+\}`", prose)


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://example.org/a/b.git\n", "https://example.org/a/b"),
        ("https://user:secret@example.org/a/b/", "https://example.org/a/b"),
        ("git@example.org:a/b.git", "https://example.org/a/b"),
        ("ssh://git@example.org:22/a/b/c.git", "https://example.org/a/b/c"),
        ("https://example.org/a/b c", ""),
        ("/srv/git/b.git", ""),
        ("", ""),
    ],
)
def test_web_address(remote, address):
    assert web_address(remote) == address


def test_cached_outputs_follow_code_and_weights_but_not_views(tmp_path):
    (tmp_path / "pi05_mini").mkdir()
    seen = []
    for name in ["requirements.txt", "pi05_mini/a.py", "pi05_mini/a.safetensors", "pi05_mini/a.js"]:
        (tmp_path / name).write_text("1")
        seen.append(fingerprint(tmp_path))
    assert len(set(seen)) == 3 and seen[-1] == seen[-2]


def test_a_readers_text_stays_text():
    text = '</script><b title="x">&amp;'
    head = OneHead([text], torch.ones(1, 4), torch.ones(1, 4), torch.ones(1, 2), caption=text)
    page = BeautifulSoup(head.static_html(), "html.parser")
    assert page.b is None
    assert page.figcaption.get_text() == text
    assert json.loads(page.script.string)["data"]["words"] == [text]


def test_bad_figure_input_is_named():
    with pytest.raises(Error, match="no setting 'wrod'"):
        OneHead(["a"], torch.ones(1, 4), torch.ones(1, 4), torch.ones(1, 2), caption="", wrod=0)
    with pytest.raises(Error, match="-inf"):
        plain(torch.tensor([-torch.inf]))


@pytest.mark.parametrize("bits", [8, 16])
def test_a_packed_array_reaches_javascript_within_half_a_step(bits):
    array = np.random.default_rng(0).normal(100, 3, size=(2, 3, 5))
    script = """import { unpack } from "./pi05_mini/widgets/lib/mount.js";
        console.log(JSON.stringify(unpack(JSON.parse(process.argv[1]))));"""
    command = ["node", "--input-type=module", "-e", script, json.dumps(plain(packed(array, bits)))]
    received = json.loads(subprocess.check_output(command, cwd=ROOT))
    np.testing.assert_allclose(received, array, rtol=0, atol=0.501 * np.ptp(array) / (2**bits - 1))
