"""Fine-tune a policy on a LeRobot dataset. Repeat the command to carry on with a run that was stopped."""

import argparse
import sys
from dataclasses import fields

from pi05_mini import cli
from pi05_mini.cli.train import run_options
from pi05_mini.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help='"kitchen", a folder or a hub name')
    add(
        "--data",
        required=True,
        action="append",
        metavar="DATASET",
        help="a LeRobot dataset: a folder or a hub name",
    )
    add(
        "--out",
        metavar="DIR",
        help="a new or empty folder for the policy; without it, only report on the data",
    )
    add(
        "--mode",
        choices=("expert", "lora", "full"),
        help="what trains (default: lora, or expert if that does not fit; full for a small model)",
    )
    add(
        "--camera",
        type=cli.pair,
        action="append",
        default=[],
        metavar="DATASET'S=CHECKPOINT'S",
        help="one for each camera to use, unless the names agree",
    )
    for kind in ("state", "action"):
        add(
            f"--{kind}-columns",
            nargs="+",
            metavar="NAME",
            help=f"the dataset's columns to join as the {kind}",
        )
    add("--stats", choices=("data", "checkpoint"), default="data", help="whose statistics (default: data)")
    add(
        "--relative",
        nargs="*",
        metavar="NAME",
        help="actions, by name or position, to measure from the state",
    )
    add("--horizon", type=cli.positive, help="actions in a chunk (default: the checkpoint's)")
    add("--play", type=cli.positive, help="how many of them a robot should play (default: half)")
    add("--resize", choices=("pil", "torch"), help="shrink pictures as openpi does, or as LeRobot does")
    add("--no-subtasks", dest="subtasks", action="store_false", help="ignore the data's subtask labels")
    add("--steps", type=cli.positive, help="default: 10,000; 1,200 for a small model")
    add(
        "--batch",
        type=cli.positive,
        help="examples a step, over all processes (default: 32; 64 for a small model)",
    )
    add(
        "--micro-batch",
        type=cli.positive,
        help="examples in memory at once (default: up to 4; 32 for a small model)",
    )
    add("--rate", type=float, help="the peak learning rate")
    add("--rank", type=cli.positive, default=16, help="of LoRA's adapters (default: 16)")
    add("--seed", type=cli.seed, default=0)
    add("--device", help="default: a GPU for a large model if there is one, else the CPU")
    run_options(parser)
    cli.checkpoint_options(parser, stats=False)
    add("--base", metavar="SOURCE", help="an adapter's base model, in place of the one that it names")
    add("--data-revision", metavar="REVISION", help="the dataset's")


def run(args: argparse.Namespace) -> None:
    from pi05_mini.datasets import Dataset
    from pi05_mini.training.finetune import Finetune, Options
    from pi05_mini.training.processes import process_group
    from pi05_mini.training.workplace import Workplace

    if len(args.data) > 1:
        raise InputError(f"A run takes one dataset, not {' and '.join(args.data)}. Merge them first.")
    args.cameras = dict(args.camera)
    if len(args.cameras) < len(args.camera):
        raise InputError("A camera of the dataset is given twice.")
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    if args.out:
        Workplace.of(args.out).refuse_filled()
    with process_group(args.device) as first:
        dataset = Dataset(
            args.data[0], args.data_revision, state=args.state_columns, action=args.action_columns
        )
        job = Finetune(
            args.source,
            dataset,
            options,
            tokenizer=args.tokenizer,
            preset=args.preset,
            revision=args.revision,
            base=args.base,
            device=args.device,
        )
        if first:
            print(*(f"{name:11} {value}" for name, value in job.summary().items()), sep="\n", flush=True)
            for warning in job.warnings:
                print(f"pi05-mini: warning: {warning}", file=sys.stderr)
        if args.out:
            job.run(args.out, keep_every=args.keep_every, tensorboard=args.tensorboard)
        if first:
            print(f"Saved to {args.out}." if args.out else "Nothing was trained. Add --out DIR to train.")
