"""Serve a policy over openpi's websocket protocol, until Ctrl-C."""

import argparse
import logging
import os
import time
from dataclasses import replace
from pathlib import Path

from pi05_mini import cli
from pi05_mini.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help='"kitchen", a folder, a hub name or a gs:// address')
    parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes any free port")
    parser.add_argument("--host", default="127.0.0.1", help="an address other than loopback needs an API key")
    parser.add_argument(
        "--key-file", type=Path, metavar="FILE", help="holds the API key (default: the variable PI05_API_KEY)"
    )
    parser.add_argument(
        "--hierarchical", action="store_true", help="write a subtask for each request, act on it and send it"
    )
    parser.add_argument("--default-prompt", metavar="TEXT", help="for requests that have none")
    parser.add_argument(
        "--camera",
        type=cli.pair,
        action="append",
        default=[],
        metavar="KEY=CAMERA",
        help="give the client's picture KEY to the policy's CAMERA; may be repeated",
    )
    parser.add_argument(
        "--aloha",
        choices=("pi-relative", "pi-absolute", "robot-relative", "robot-absolute"),
        metavar="UNITS-JOINTS",
        help="how openpi trained the checkpoint on ALOHA: %(choices)s. openpi's default is the first",
    )
    parser.add_argument("--device", help="default: a GPU for a large model, else the CPU")
    parser.add_argument("--dtype", choices=("float32", "bfloat16", "float16"), help="of the arithmetic")
    parser.add_argument(
        "--fast", action=argparse.BooleanOptionalAction, help="turn the fast path on or off, as for `load`"
    )
    cli.checkpoint_options(parser)


def run(args: argparse.Namespace) -> None:
    from pi05_mini.checkpoints import inspect, load, locate
    from pi05_mini.runtime.serving import Server, access, aloha
    from pi05_mini.runtime.serving.responder import STALE_PLANNER

    # All that can fail does so now, not after gigabytes have loaded.
    keys = [key for key, _ in args.camera]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"--camera gives the picture {twice[0]} twice. It can go to one camera only.")
    api_key = _read_key(args.key_file) if args.key_file else os.environ.get("PI05_API_KEY") or None
    access.bind(args.host, args.port, api_key).close()

    source = locate(args.source, args.revision, args.base)
    preset = cli.preset_of(args, source.name)
    if preset and args.aloha:
        relative = aloha.JOINTS if args.aloha.endswith("relative") else ()
        if args.relative not in (None, relative):
            raise InputError(f"--aloha {args.aloha} and --relative disagree. The first is enough.")
        preset = replace(preset, state_dim=14, action_dim=14, relative=relative)
        if preset.trainer == "openpi" and preset.state_padding is None:
            preset = replace(preset, state_padding=0)  # its transform for ALOHA pads nothing
    if args.hierarchical:
        rules = inspect(source, preset, args.stats, args.tokenizer).conventions
        if rules and rules.planner == "stale":
            raise InputError(STALE_PLANNER)
    files = {name: getattr(args, name) for name in ("tokenizer", "stats", "revision", "base")}
    policy = load(args.source, args.device, args.dtype, preset=preset, fast=args.fast, **files)

    logging.basicConfig(format="%(asctime)s %(message)s")
    if args.hierarchical and policy.conventions.planner == "experimental":
        logging.warning("Subtasks from this checkpoint are experimental: they may be wrong, or noise.")
    with Server(
        policy,
        args.host,
        args.port,
        api_key=api_key,
        hierarchical=args.hierarchical,
        default_prompt=args.default_prompt,
        cameras=dict(args.camera),
        aloha=args.aloha,
    ) as server:
        print(f"Serving {args.source} at {server.url}. Stop it with Ctrl-C.", flush=True)
        while True:
            time.sleep(3600)


def _read_key(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text; PowerShell's > writes UTF-16. Save it as UTF-8."
        ) from error
