import pytest

from tests.browser.harness import DESKTOP, SITE, chromium, serve, watched_page


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def site():
    if not (SITE / "index.html").exists():
        pytest.fail(f"There is no site in {SITE}. Run `scripts/book --no-serve`, or set PI05_SITE.")
    with serve(SITE) as address:
        yield address


@pytest.fixture
def visit(browser, site):
    """Open a page with these context options. A console error or third-party request fails the test."""
    problems, contexts = [], []

    def visit(path, **options):
        contexts.append(browser.new_context(**{**DESKTOP, **options}))
        page = watched_page(contexts[-1], site, problems)
        page.goto(site + path)
        if options.get("java_script_enabled", True):
            page.wait_for_function("!document.querySelector('[data-widget]:not([data-mounted])')")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems
