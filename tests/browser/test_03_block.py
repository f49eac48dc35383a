from playwright.sync_api import expect

from tests.browser.harness import PHONE, changes, figure

PAGE = "chapters/03-block.html"


def test_a_token_steps_and_plays_through_a_block(visit):
    path = figure(visit(PAGE, **PHONE), "block_path")
    with changes(path):
        path.get_by_role("slider", name="Step").fill("5")
    expect(path.locator(".note")).to_contain_text("The MLP works")
    with changes(path):
        path.get_by_role("radio", checked=False).first.tap()
    with changes(path):
        path.get_by_role("button", name="Play").press("Enter")
    expect(path.locator(".note")).to_contain_text("Its result is added")


def test_only_one_design_survives_18_blocks(visit):
    stack = figure(visit(PAGE), "stack")
    with changes(stack):
        stack.get_by_role("slider", name="Blocks").press("End")
    expect(stack.locator(".passed")).to_have_count(18)
    expect(stack.locator(".note")).to_contain_text(["nothing is left", "overflowed", "size"])


def test_the_score_depends_on_distance_alone(visit):
    dials = figure(visit(PAGE, **PHONE), "dials")
    score = dials.locator(".score").text_content()
    with changes(dials):
        dials.get_by_label("Move both").press("End")
    expect(dials.locator(".score")).to_have_text(score)
    dials.get_by_label("Move apart").press("End")
    expect(dials.locator(".score")).not_to_have_text(score)


def test_a_layers_numbers_follow_its_sizes(visit):
    numbers = figure(visit(PAGE, **PHONE), "layer_numbers")
    released = ["110 million a block; 1.98 billion for 18 blocks", "221 billion", "991 kB"]
    expect(numbers.locator(".note")).to_contain_text(released)
    for end in ("End", "Home"):
        for slider in numbers.get_by_role("slider").all():
            with changes(numbers):
                slider.press(end)
        expect(numbers).not_to_contain_text("undefined")
    numbers.get_by_role("button", name="Back to").tap()
    expect(numbers.locator(".note")).to_contain_text(released)
