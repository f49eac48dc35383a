"""Report what a checkpoint expects and what stops it from loading, without downloading its weights."""

import argparse
import json
import sys

from pi05_mini import cli


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help='"kitchen", a folder, a config.json, a hub name or a gs:// address')
    cli.checkpoint_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    from pi05_mini.checkpoints import inspect, locate

    source = locate(args.source, args.revision, args.base)
    found = inspect(source, cli.preset_of(args, source.name), args.stats, args.tokenizer)
    report = found.report()
    if args.json:
        print(json.dumps(report, indent=2))
    else:
        for name, value in report.items():
            if name != "problems" and value not in (None, []):
                shown = ", ".join(map(str, value)) or "none" if isinstance(value, list | tuple) else value
                print(f"{name:16} {shown}")
        if not found.problems:
            print("No problems found.")
    for problem in found.problems:
        print(f"pi05-mini: {problem}", file=sys.stderr)
    return 1 if found.problems else 0
