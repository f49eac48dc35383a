"""The front page's picture of the whole model, and its list of chapters."""

import re

import pytest
from playwright.sync_api import expect

from pi05_mini.widgets.model_boxes import BOXES
from tests.browser.harness import DESKTOP, PHONE, ROOT, figure
from tests.browser.test_pages import TOO_WIDE, assert_fits_and_is_accessible

PAGE = "book/index.html"
STILL = {"reduced_motion": "reduce"}  # so the playground's recording does not start by itself
MARGINS = dict.fromkeys(["top", "right", "bottom", "left"], "0.5in")


def box(picture, name):
    return picture.locator(f'[data-box="{name}"]')


def count_pages(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper, margin=MARGINS)))


def test_the_list_names_every_chapter(visit):
    numbers = visit(PAGE, **STILL).locator(".chapter-list li strong").all_inner_texts()
    assert set(map(int, numbers)) >= {int(path.name[:2]) for path in ROOT.glob("chapters/*.ipynb")}


def test_without_javascript_it_shows_every_box_and_both_passes(visit):
    picture = visit(PAGE, java_script_enabled=False, **PHONE).locator('[data-widget="whole_model"]')
    expect(picture.locator(".box:visible")).to_have_count(len(BOXES))
    subtask = box(picture, "subtask").locator(".chip").inner_text()
    expect(box(picture, "words").locator(".chip")).to_have_text(["clean the kitchen", subtask])
    expect(picture.get_by_role("row", name="In all")).to_contain_text("3,353,433,872")


def test_the_switch_changes_the_sizes_and_says_whose_the_values_are(visit):
    picture = figure(visit(PAGE, **STILL, **PHONE), "whole_model")
    expect(box(picture, "row")).to_contain_text("50 tokens × 96 numbers")
    box(picture, "cache").tap()
    picture.get_by_role("radio", name="released").tap()
    expect(box(picture, "row")).to_contain_text("968 tokens × 2,048 numbers")
    expect(box(picture, "backbone")).to_contain_text("18 layers, 8 heads, 2,048 wide, 1,981,884,416")
    expect(picture.locator(".notice")).to_contain_text("values are still our small model's")
    expect(picture.get_by_role("region", name="Cache")).to_contain_text("values below are our small model's")
    assert not picture.locator(".box").evaluate_all(TOO_WIDE)


def test_every_box_opens_to_its_values_its_code_and_its_chapter(visit, site):
    picture = figure(visit(PAGE, **STILL, **PHONE), "whole_model")
    drawer = picture.get_by_role("region")
    for name, described in BOXES.items():
        box(picture, name).tap()
        expect(drawer).to_have_attribute("aria-label", described.title)
        expect(box(picture, name)).to_be_in_viewport()
        expect(drawer.locator(".exhibit").first).to_be_visible()
        expect(drawer.locator("pre").first).to_contain_text(f"def {described.code[0].__name__}(")
        link = drawer.get_by_role("link").first.get_attribute("href")
        assert link.startswith(f"{site}chapters/{described.chapters[0]:02}-") and link.endswith(".html")
        assert not picture.locator(".figure-body, .drawer").evaluate_all(TOO_WIDE)


@pytest.mark.parametrize(("screen", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["light", "dark"])
def test_the_keyboard_opens_and_closes_a_box(visit, screen, scheme):
    page = visit(PAGE, color_scheme=scheme, **STILL, **screen)
    picture = figure(page, "whole_model")
    box(picture, "row").press("Tab")
    page.keyboard.press("Enter")
    expect(box(picture, "backbone")).to_have_attribute("aria-expanded", "true")
    assert_fits_and_is_accessible(page)
    page.keyboard.press("Tab")
    expect(picture.get_by_role("button", name="Close")).to_be_focused()
    page.keyboard.press("Escape")
    expect(picture.get_by_role("region")).to_have_count(0)
    expect(box(picture, "backbone")).to_be_focused()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_alone_on_one_page(visit, paper):
    page = visit(PAGE, **STILL)
    picture = figure(page, "whole_model")
    page.evaluate("() => { window.print = () => {}; }")  # `pdf` stands in for the browser's dialogue
    box(picture, "backbone").click()
    for model in picture.get_by_role("radio").all():
        model.click()
        picture.get_by_role("button", name="Print").click()
        assert count_pages(page, paper) == 1
    assert count_pages(page, paper) > 1  # afterwards, the whole page prints again
