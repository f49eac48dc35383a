"""A figure in a real JupyterLab, with its state passing to Python and back."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from book.cells import KERNEL
from tests.browser.harness import DESKTOP, changes, figure, watched_page

CELLS = [
    """import torch
from pi05_mini.widgets.one_head import OneHead
words = ["<b>a</b>", "b", "c"]
head = OneHead(words, torch.eye(3), torch.eye(3), torch.eye(3)[:, :2], caption="A head")
head""",
    "print('Python sees word', head.word)\nhead.scaled = False",
]


@pytest.fixture
def lab(tmp_path):
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), tmp_path / "a.ipynb"
    )
    token = secrets.token_hex()
    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = {**os.environ, **private, "JUPYTER_TOKEN": token}
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=environment
    ) as server:
        try:
            # The server writes its "open" page just after the file that holds its address.
            while not list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            yield json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_text())["url"], token
        finally:
            server.terminate()


def test_state_reaches_python_and_comes_back(browser, lab):
    address, token = lab
    problems = []
    with browser.new_context(**DESKTOP) as context:
        context.set_default_timeout(90_000)
        page = watched_page(context, address, problems)
        page.goto(f"{address}lab/tree/a.ipynb?token={token}")
        page.get_by_text("| Idle").wait_for()
        editors = page.locator(".jp-Notebook .cm-content")
        editors.first.press("Control+Enter")
        page.locator("[data-widget][data-mounted]").wait_for()

        head = figure(page, "one_head")
        with changes(head):
            head.get_by_role("radio", name="<b>a</b>").press("ArrowDown")
        expect(head.get_by_role("radio", name="b", exact=True)).to_be_focused()
        editors.nth(1).press("Control+Enter")
        page.get_by_text("Python sees word 1").wait_for()
        expect(head.get_by_label("Divide by √d")).not_to_be_checked()
    assert not [problem for problem in problems if problem.startswith("third-party")]
