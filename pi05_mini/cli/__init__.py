"""The `pi05-mini` command. Each module here is one subcommand, with `configure(parser)` and `run(args)`.

They import PyTorch only inside `run`, so that `--help` answers at once.
"""

import argparse
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from pi05_mini.errors import Error


def positive(text: str) -> int:
    """An argument type: a whole number from 1 up."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def seed(text: str) -> int:
    """An argument type: a whole number that fits in 32 bits."""
    if not 0 <= int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"must be from 0 to {2**32 - 1}, not {text}")
    return int(text)


def checkpoint_options(parser: argparse.ArgumentParser, stats: bool = True) -> None:
    """What `load` takes to complete a checkpoint."""
    parser.add_argument("--preset", help="conventions that the files leave out, such as pi05_libero")
    if stats:
        parser.add_argument("--stats", metavar="FILE", help="statistics to use in place of the checkpoint's")
    parser.add_argument("--tokenizer", metavar="FILE", help="a tokenizer.json or a SentencePiece model")
    parser.add_argument("--revision", help="the checkpoint's branch, tag or commit on the hub")


def pair(text: str) -> tuple[str, str]:
    """An argument type: two names, as A=B."""
    first, _, second = text.partition("=")
    if not (first and second):
        raise argparse.ArgumentTypeError(f"must be two names, as in wrist=left_wrist_0_rgb, not {text}")
    return first, second


def subcommands() -> dict[str, ModuleType]:
    return {found.name: import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pi05-mini", description="A small, complete π0.5.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in subcommands().items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    # SIGTERM would end the process on the spot. As an exception, it lets drafts be cleared away first.
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        return args.run(args) or 0
    except (Error, OSError) as error:
        print(f"pi05-mini: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, before)
