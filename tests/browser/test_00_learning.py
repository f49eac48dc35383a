import re

from playwright.sync_api import expect

from tests.browser.harness import PHONE, changes, figure

PAGE = "chapters/00-learning.html"


def numbers(figure):
    """The decimals in the sentence under the plots."""
    note = figure.locator(".note").inner_text().replace("−", "-")
    return [float(number) for number in re.findall(r"-?\d+\.\d+", note)]


def test_the_slope_points_away_from_the_bottom_of_the_bowl(visit):
    bowl = figure(visit(PAGE, **PHONE), "one_parameter")
    _, left_loss, left_slope = numbers(bowl)
    with changes(bowl):
        bowl.get_by_role("slider").fill("22")
    _, least, flat = numbers(bowl)
    with changes(bowl):
        bowl.get_by_role("slider").press("End")
    _, right_loss, right_slope = numbers(bowl)
    assert left_slope < 0 < right_slope and abs(flat) < 0.05
    assert least < min(left_loss, right_loss)


def test_too_high_a_learning_rate_diverges(visit):
    descent = figure(visit(PAGE), "one_parameter", 1)
    _, settled, _ = numbers(descent)
    with changes(descent):
        descent.get_by_label("Learning rate").press("End")
    expect(descent.locator(".note")).to_contain_text("off the top")
    _, diverged, _ = numbers(descent)
    with changes(descent):
        descent.get_by_label("Step").press("Home")
    _, at_start, _ = numbers(descent)
    assert settled < at_start < diverged


def test_training_plays_from_a_high_loss_to_a_low_one(visit):
    fitting = figure(visit(PAGE, **PHONE), "fitting")
    expect(fitting.get_by_role("slider")).to_have_count(1)
    with changes(fitting):
        fitting.get_by_role("slider").fill("0")
    (first,) = numbers(fitting)
    fitting.get_by_role("button", name="Play").tap()
    expect(fitting.locator(".readout")).to_have_text("512", timeout=15_000)
    assert numbers(fitting)[0] < first / 100


def test_more_examples_close_the_gap_between_the_two_losses(visit):
    fitting = figure(visit(PAGE), "fitting", 1)
    trained, held_out = numbers(fitting)
    assert held_out > 4 * trained
    with changes(fitting):
        fitting.get_by_role("slider", name="Examples").press("End")
    trained, held_out = numbers(fitting)
    assert held_out < 1.5 * trained
