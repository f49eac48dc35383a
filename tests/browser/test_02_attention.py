from playwright.sync_api import expect

from tests.browser.harness import PHONE, changes, figure

PAGE = "chapters/02-attention.html"


def test_one_head_answers_touch(visit):
    head = figure(visit(PAGE, **PHONE), "one_head")
    with changes(head):
        head.get_by_label("Divide by √d").tap()
    expect(head.locator(".note")).to_contain_text("100% “cat”")
    with changes(head):
        head.get_by_role("radio", name="mat").tap()
    with changes(head):
        head.get_by_role("radio", name="Scores").tap()


def test_one_head_answers_the_keyboard_and_plays_to_the_end(visit):
    head = figure(visit(PAGE), "one_head")
    with changes(head):
        head.get_by_role("radio", name="sat").press("ArrowRight")
    expect(head.get_by_role("radio", name="on", exact=True)).to_be_focused()
    with changes(head):
        head.get_by_role("button", name="Play").press("Enter")
    expect(head.get_by_role("radio", name="Mix")).to_be_checked(timeout=10_000)
    expect(head.get_by_role("button", name="Play")).to_be_visible()
