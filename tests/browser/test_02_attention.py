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


def test_sketched_heads(visit):
    heads = figure(visit(PAGE, **PHONE), "heads")
    with changes(heads):
        heads.get_by_role("radio", name="cube").first.tap()
    expect(heads.locator(".panels")).to_contain_text("“red”")
    with changes(heads):
        heads.get_by_role("radio", name="twin").press("ArrowRight")


def test_real_heads(visit):
    heads = figure(visit(PAGE, **PHONE), "real_heads")
    with changes(heads):
        heads.get_by_role("button", name="Earlier twin").tap()
    heads.get_by_role("slider", name="Layer").fill("29")
    heads.get_by_role("radio", name="head 2").tap()
    with changes(heads):
        heads.get_by_role("radio", name="head 2").press("ArrowRight")
    expect(heads.locator(".heading")).to_have_text("Layer 30, head 3")


def test_the_policys_gaze_follows_command_word_and_head(visit):
    gaze = figure(visit(PAGE, **PHONE), "gaze")
    with changes(gaze.locator(".panels")):
        gaze.get_by_role("radio", name="pick up the").last.tap()
    with changes(gaze.locator(".panels")):
        gaze.get_by_role("radio", name="Action:").tap()
    gaze.get_by_role("radio", name="Action:").press("ArrowLeft")
    expect(gaze.get_by_role("radio", name=";")).to_be_checked()
    expect(gaze.get_by_role("radio", name=";")).to_be_focused()
    gaze.get_by_role("radio", name="2·1").tap()
    expect(gaze.locator(".note")).to_contain_text("In layer 2, head 1, “;”")
