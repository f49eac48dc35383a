"""The playground's download, and its time for one plan and one chunk in Chromium. Build the site first."""

import gzip
import json
import statistics
from importlib import import_module

import pi05_mini
from pi05_mini.kitchen.evaluate import chores, kitchen_of
from pi05_mini.runtime.driver import to_data
from pi05_mini.seeds import seeded

KITCHENS = 20
TIMED = """async ([scene, goal]) => {
    const times = [];
    for (let chunk = 0; chunk < 2; chunk++) {  // one "pick up", and one "put"
        const start = performance.now();
        const { path } = await ask("think", { scene, goal, subtask: null, design: "replace", steps: 10 });
        if (!path) break;
        const frames = await ask("play", { scene, actions: path.at(-1) });
        times.push(performance.now() - start);
        scene = { ...scene, ...frames.at(-1) };
    }
    return times;
}"""
LOAD = (
    "async () => { const start = performance.now(); await ask('identity'); return performance.now() - start }"
)


def main() -> None:
    # The browser tests' server and browser, which is why this must be run in a clone.
    harness, runtime = (import_module(f"tests.browser.{name}") for name in ("harness", "runtime"))
    files = sorted((harness.SITE / "_static/runtime").iterdir())
    sizes = {file.name: len(gzip.compress(file.read_bytes(), 6)) / 1e6 for file in files}
    scenes, _, goals = chores(kitchen_of(pi05_mini.load("kitchen")), KITCHENS, seeded(0))

    with harness.serve(harness.SITE) as site, harness.chromium() as browser:
        page = browser.new_page()
        page.goto(f"{site}search.html")
        runtime.worker(page, site)
        load = page.evaluate(LOAD)
        jobs = [[to_data(scenes.select([row])), goal] for row, goal in enumerate(goals)]
        first, *times = (time for job in jobs for time in page.evaluate(TIMED, job))
        report = {
            "chromium": browser.version,
            "gzipped_mb": {
                name: round(size, 2) for name, size in {**sizes, "total": sum(sizes.values())}.items()
            },
            "load_from_loopback_ms": round(load),
            "first_plan_and_chunk_ms": round(first),
            "plan_and_chunk_ms": {"median": round(statistics.median(times)), "slowest": round(max(times))},
            "chunks": len(times),
        }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
