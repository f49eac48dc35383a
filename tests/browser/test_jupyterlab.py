"""Figures in a real JupyterLab: state passes to Python and back, and the kernel runs the policy."""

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

ONE_HEAD = [
    """import torch
from pi05_mini.widgets.one_head import OneHead
words = ["<b>a</b>", "b", "c"]
head = OneHead(words, torch.eye(3), torch.eye(3), torch.eye(3)[:, :2], caption="A head")
head""",
    "print('Python sees word', head.word)\nhead.scaled = False",
]
LIVE = [
    """import torch, pi05_mini
from pi05_mini.widgets.playground import Playground
torch.manual_seed(0)
policy = pi05_mini.load("kitchen")
policy.model.projector.bias.data += 1e-4  # no longer the policy that the site has
playground = Playground(policy, real_time=True)
playground""",
    """from pi05_mini.kitchen import world
from pi05_mini.runtime.driver import to_scene
left = int(world.in_play(to_scene(playground.scene)).sum())
print("Python sees", repr(playground.goal), "and", left, "things left")
playground.scene = playground.scene | {"counter": 8}""",
    """from pi05_mini.kitchen.robot import KitchenRobot
from pi05_mini.widgets.gaze import Gaze
from pi05_mini.widgets.words import Words
scene = KitchenRobot.random().scene
display(Words(policy, ["mug"], caption="Words"), Gaze(policy, scene, ["get the mug"], caption="Gaze"))""",
]


@pytest.fixture
def lab(tmp_path):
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


@pytest.fixture
def notebook(browser, lab, tmp_path):
    """Open a notebook of these cells and run the first. Returns the page and the cells' editors."""
    (address, token), problems = lab, []

    def start(sources):
        cells = [*map(nbformat.v4.new_code_cell, sources)]
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), tmp_path / "a.ipynb"
        )
        page = watched_page(context, address, problems)
        page.goto(f"{address}lab/tree/a.ipynb?token={token}")
        page.get_by_text("| Idle").wait_for()
        editors = page.locator(".jp-Notebook .cm-content")
        editors.first.press("Control+Enter")
        page.locator("[data-widget][data-mounted]").wait_for()
        return page, editors

    with browser.new_context(viewport={**DESKTOP["viewport"], "height": 1600}) as context:
        context.set_default_timeout(120_000)
        yield start
    assert not [problem for problem in problems if problem.startswith("third-party")]


def test_state_reaches_python_and_comes_back(notebook):
    page, editors = notebook(ONE_HEAD)
    head = figure(page, "one_head")
    with changes(head):
        head.get_by_role("radio", name="<b>a</b>").press("ArrowDown")
    expect(head.get_by_role("radio", name="b", exact=True)).to_be_focused()
    editors.nth(1).press("Control+Enter")
    page.get_by_text("Python sees word 1").wait_for()
    expect(head.get_by_label("Divide by √d")).not_to_be_checked()


def test_the_kernel_cleans_the_kitchen_cuts_words_and_reads_scenes(notebook):
    page, editors = notebook(LIVE)
    playground = figure(page, "playground")
    goal = playground.get_by_label("Goal")
    goal.fill("mug " * 300)
    goal.press("Enter")
    playground.get_by_text("Shorten it").wait_for()
    goal.clear()
    goal.press_sequentially("Clean the kitchen")  # letters that are also JupyterLab's shortcuts
    goal.press("Enter")
    playground.get_by_text("The planner says it is done").wait_for()
    editors.nth(1).press("Control+Enter")
    page.get_by_text("Python sees 'Clean the kitchen' and 0 things left").wait_for()
    expect(playground.get_by_label("gingham counter")).to_have_attribute("aria-pressed", "true")

    editors.nth(2).press("Control+Enter")
    page.locator('[data-widget="gaze"][data-mounted]').wait_for()
    words, gaze = figure(page, "words"), figure(page, "gaze")
    words.get_by_label("Your own").fill("two cans")
    words.get_by_label("Your own").press("Enter")
    words.get_by_text("##s").wait_for()
    with changes(gaze.locator(".gallery")):
        gaze.locator(".thing:visible").first.press("ArrowUp")
