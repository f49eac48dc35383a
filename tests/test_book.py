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
from book.extension import runtime
from book.extension.execution import execute, provenance
from book.extension.fingerprints import snapshot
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


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("requirements.txt", True),
        ("pi05_mini/__init__.py", True),
        ("pi05_mini/used.py", True),
        ("pi05_mini/a.safetensors", True),
        ("pi05_mini/unused.py", False),
        ("pi05_mini/used.js", False),
    ],
)
def test_cached_outputs_follow_the_data_and_the_modules_used(tmp_path, name, matters):
    (tmp_path / "pi05_mini").mkdir()
    seen = []
    for text in "12":
        (tmp_path / name).write_text(text)
        seen.append(provenance(snapshot(tmp_path), ["pi05_mini", "pi05_mini.used"]))
    assert (seen[0] != seen[1]) == matters


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        ("kitchen/art.py", True),
        ("kitchen/weights/pi05.json", True),
        ("runtime/driver/answers.py", True),
        ("policy.py", True),
        ("a_new_module.py", True),
        ("widgets/rates.py", False),
    ],
)
def test_the_exported_graphs_follow_all_that_the_export_could_import(tmp_path, name, matters):
    path = tmp_path / "pi05_mini" / name
    path.parent.mkdir(parents=True)
    path.write_text("1")
    before = runtime.version(tmp_path)
    path.write_text("2")
    assert (runtime.version(tmp_path) != before) == matters


def test_a_run_reports_its_modules_unless_it_may_start_a_process():
    def modules(code):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        used = execute(notebook, timeout=120, threads=1)
        assert [cell.outputs[-1].text.strip() for cell in notebook.cells] == ["[]"]
        return used

    used = modules("import os, pi05_mini.widgets.palette; print(os.listdir())")
    assert "pi05_mini.widgets.palette" in used and "pi05_mini.widgets.dials" not in used
    assert modules("!echo '[]'") is None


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
