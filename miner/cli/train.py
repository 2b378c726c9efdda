"""Train a detector or a PCP model on a labelled corpus."""

import argparse
from functools import partial
from pathlib import Path

from miner.cli import train_detector, train_pcp
from miner.cli.corpus_options import positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(dest="kind", metavar="MODEL", required=True)
    for name, module in ("detector", train_detector), ("pcp", train_pcp):
        command = models.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(train=module.train, split="train", rules=None)
        command.add_argument("corpus", type=Path, help="a corpus folder, or one file")
        command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
        files = partial(command.add_argument, type=Path, action="append", default=[])
        files(
            "--treebank",
            metavar="FILE",
            help="a CoNLL-U file that adds examples of word classes; may be repeated",
        )
        files(
            "--unlabelled",
            metavar="FILE",
            help="Parquet text for --teacher to label, as more training data; may be repeated",
        )
        command.add_argument(
            "--unlabelled-words",
            type=positive,
            default=1_500_000,
            metavar="N",
            help="how much of that text to use (default: %(default)s)",
        )
        command.add_argument(
            "--teacher", default="base", metavar="MODEL", help="a PCP model (default: %(default)s)"
        )
        command.add_argument(
            "--language", default="en", help="a code, or a language file (default: %(default)s)"
        )
        files("--credits", metavar="FILE", help="Markdown on the data, for the card; repeatable")
        command.add_argument("--overwrite", action="store_true", help="replace a model in DIR")
        module.add_arguments(command)


def main(args: argparse.Namespace) -> int:
    from miner.training.job import Job

    job = Job(
        *(args.corpus, args.treebank, args.language, args.output, args.credits, args.overwrite),
        *(args.split, args.rules, args.unlabelled, args.unlabelled_words),
    )
    args.train(args, job, partial(print, flush=True))
    print(f"Saved to {args.output}")
    return 0
