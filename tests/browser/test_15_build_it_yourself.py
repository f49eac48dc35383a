from playwright.sync_api import expect

from tests.browser.harness import PHONE, changes, figure, unfold

PAGE = "chapters/15-build-it-yourself.html"


def test_the_solutions_show_and_the_stubs_are_folded(visit):
    page = visit(PAGE)
    steps = page.get_by_role("heading", name="Step ", level=3).count()
    code = page.locator("article pre:visible")
    assert steps > 10
    expect(code.filter(has_text="@solution")).to_have_count(steps)
    expect(code.filter(has_text="NotImplementedError")).to_have_count(0)
    expect(code.filter(has_text="not written yet")).to_have_count(0)
    unfold(page)
    expect(code.filter(has_text="NotImplementedError")).to_have_count(steps)


def test_the_cleaning_plays(visit):
    replay = figure(visit(PAGE, **PHONE), "replay")
    with changes(replay):
        replay.get_by_role("button", name="Play").tap()
