"""Repeat one of the book's experiments. Training takes up to two hours, and carries on if it is stopped."""

import argparse
from pathlib import Path

from pi05_mini import cli
from pi05_mini.experiments import NAMES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=NAMES)
    parser.add_argument(
        "--runs", type=Path, default="runs", metavar="DIR", help="where trained policies are kept"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="the results file (default: DIR/NAME.json)")
    parser.add_argument("--jobs", type=cli.positive, default=2, help="trainings at once, on one core each")
    parser.add_argument("--bfloat16", action="store_true", help="see `pi05-mini train --help`")


def run(args: argparse.Namespace) -> None:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor
    from importlib import import_module
    from itertools import product

    from pi05_mini.experiments.variants import Runs, prepare
    from pi05_mini.files import write_json

    experiment, runs = import_module(f"pi05_mini.experiments.{args.name}"), Runs(args.runs, args.bfloat16)
    out = args.out or args.runs / f"{args.name}.json"
    out.parent.mkdir(parents=True, exist_ok=True)
    prepare = getattr(experiment, "prepare", prepare)
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for job in [
            pool.submit(prepare, runs, *which) for which in product(experiment.VARIANTS, experiment.SEEDS)
        ]:
            job.result()
    command = f"pi05-mini experiment {args.name}" + " --bfloat16" * args.bfloat16
    write_json(out, {"command": command} | experiment.measure(runs), indent=None)
    print(f"Wrote {out}.")
