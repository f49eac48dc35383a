"""The live figures in a real JupyterLab, where the kernel runs the policy."""

import nbformat
from playwright.sync_api import expect

from book.cells import KERNEL
from tests.browser.harness import DESKTOP, changes, figure, watched_page
from tests.browser.test_jupyterlab import lab  # noqa: F401

CELLS = [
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


def test_the_kernel_cleans_the_kitchen_cuts_words_and_reads_scenes(browser, lab, tmp_path):  # noqa: F811
    (address, token), problems = lab, []
    cells = [*map(nbformat.v4.new_code_cell, CELLS)]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), tmp_path / "b.ipynb"
    )
    with browser.new_context(viewport={**DESKTOP["viewport"], "height": 1600}) as context:
        context.set_default_timeout(120_000)
        page = watched_page(context, address, problems)
        page.goto(f"{address}lab/tree/b.ipynb?token={token}")
        page.get_by_text("| Idle").wait_for()
        editors = page.locator(".jp-Notebook .cm-content")
        editors.first.press("Control+Enter")
        page.locator("[data-widget][data-mounted]").wait_for()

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
    assert not [problem for problem in problems if problem.startswith("third-party")]
