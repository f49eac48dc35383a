"""Put questions to the site's worker, as a live figure does."""

CONNECT = """async assets => {
    const { connect } = await import(`${assets}widgets/lib/live.js`);
    const { identity } = await (await fetch(`${assets}runtime/manifest.json`)).json();
    const [root, signal] = [document.createElement("div"), new AbortController().signal];
    window.ask = connect({ root, signal, assets, data: { policyIdentity: identity } });
}"""


def worker(page, site):
    """Define `ask(method, args)` in the page, and return a function that calls it."""
    page.evaluate(CONNECT, f"{site}_static/")
    return lambda method, **args: page.evaluate("([method, args]) => ask(method, args)", [method, args])
