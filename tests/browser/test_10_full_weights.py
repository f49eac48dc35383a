from playwright.sync_api import expect

from tests.browser.harness import PHONE, changes, figure

PAGE = "chapters/10-full-weights.html"


def test_the_pipeline_shows_one_stage_at_a_time(visit):
    pipeline = figure(visit(PAGE, **PHONE), "pipeline")
    for stage, words in [("Picture", "patches"), ("Prompt", "Task:"), ("Actions", "undo the scaling")]:
        with changes(pipeline):
            pipeline.get_by_role("radio", name=stage).tap()
        expect(pipeline.locator(".page:visible")).to_contain_text(words)


def test_patches_and_layers_answer_touch_and_the_keyboard(visit):
    likeness = figure(visit(PAGE, **PHONE), "likeness")
    with changes(likeness):
        likeness.get_by_role("radio", name="row 6, column 7").tap()
    with changes(likeness):
        likeness.get_by_role("radio", name="row 6, column 7").press("ArrowRight")
    expect(likeness.get_by_role("img", name="patch at row 6, column 8")).to_be_visible()
    with changes(likeness):
        likeness.get_by_role("radio", name="0", exact=True).tap()


def test_each_mistake_shows_its_own_path(visit):
    mistakes = figure(visit(PAGE, **PHONE), "mistakes")
    before = mistakes.locator(".path").get_attribute("points")
    mistakes.get_by_role("radio", name="No mistake").tap()
    assert mistakes.locator(".path").get_attribute("points") != before
    with changes(mistakes):
        mistakes.get_by_role("radio", name="No mistake").press("ArrowDown")
