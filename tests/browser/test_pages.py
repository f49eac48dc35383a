"""What holds for every page of the site."""

import gzip
import os
import re
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.browser.harness import DESKTOP, PHONE, ROOT, SITE, built_pages

every_page = pytest.mark.parametrize("path", built_pages())
AXE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map(n => `${id}: ${n.target} ${n.failureSummary}`))"""


def parse(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


@every_page
@pytest.mark.parametrize(
    ("screen", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["light", "dark-390"]
)
def test_page_is_small_fits_the_screen_and_is_accessible(visit, site, path, screen, scheme):
    page = visit(path, color_scheme=scheme, **screen)
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    page.evaluate("document.fonts.ready")
    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    files = {path} | {urlsplit(url.removeprefix(site)).path for url in loaded if url.startswith(site)}
    weights = {file: len(gzip.compress((SITE / file).read_bytes(), 6)) for file in files}
    assert sum(weights.values()) <= 1_000_000, weights

    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.add_script_tag(path=ROOT / "node_modules/axe-core/axe.min.js")
    too_wide = page.evaluate(
        """[...document.querySelectorAll("html, article, figure.pi05, .figure-body")]
            .filter(box => box.scrollWidth > box.clientWidth + 1)
            .map(box => box.closest("[data-widget]")?.dataset.widget ?? box.tagName)"""
    )
    assert not too_wide
    assert not page.evaluate(AXE)


@every_page
def test_figures_show_without_javascript(visit, path):
    page = visit(path, java_script_enabled=False)
    expect(page.locator("article h1")).to_be_visible()
    for figure in page.locator("figure.pi05:not(details figure)").all():
        assert figure.locator("figcaption").inner_text().strip()
        assert figure.locator(".figure-body, .plot, .picture").first.bounding_box()["height"] > 60
        expect(figure.locator("button:enabled, input:enabled")).to_have_count(0)


@every_page
def test_plots_wake_when_touched(visit, path):
    if parse(SITE / path).select_one("[data-plot]") is None:
        pytest.skip("no plotly plot on this page")
    page = visit(path, **PHONE)
    assert page.evaluate("window.Plotly === undefined")
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    for plot in page.locator("[data-plot]").all():
        plot.locator(".plot").tap()
        expect(plot).to_have_attribute("data-mounted", "", timeout=20_000)
        expect(plot.locator(".js-plotly-plot .main-svg").first).to_be_visible()


@every_page
def test_internal_links_hold(path):
    page = parse(SITE / path)
    if "PI05_SITE" not in os.environ:  # a preview leaves out the pages that it links to
        assert not page.select(".xref.myst")
    for link in page.select("a[href]:not(:has(.xref.myst))"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        assert not url.path.startswith("/"), f"{link} breaks under a sub-path"
        target = (SITE / path).parent / unquote(url.path) if url.path else SITE / path
        assert target.is_file(), link
        if url.fragment:
            assert (parse(target) if url.path else page).find(id=unquote(url.fragment)), link


@every_page
def test_nothing_is_left_raw(path):
    article = parse(SITE / path).article
    for output in article.select(".cell_output"):
        assert not re.search(r"interactive\(children|<Figure size|object at 0x", output.get_text())
    for literal in article.select("pre, code, script, .math"):
        literal.extract()
    assert not re.findall(r"```|:::|\$\$|\$\\|@title|\]\(", article.get_text())


def test_search_finds_a_chapter(visit):
    chapter = built_pages()[-1]
    word = max(re.findall(r"[A-Za-z]+", parse(SITE / chapter).select("article h1")[-1].get_text()), key=len)
    page = visit(f"search.html?q={word}")
    expect(page.locator(f'#search-results a[href*="{chapter}"]').first).to_be_visible()


def test_the_menu_opens_on_a_phone(visit):
    page = visit(built_pages()[-1], **PHONE)
    page.locator(".bd-header-article .primary-toggle").tap()
    expect(page.locator(".navbar-brand")).to_be_in_viewport()
