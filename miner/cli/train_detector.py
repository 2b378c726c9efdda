"""The trees: connectives, senses and arguments."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from miner.cli.options import refuse_options
from miner.errors import MinerError
from miner.training.presets import Experiment

if TYPE_CHECKING:
    from miner.training.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--split",
        choices=("train", "dev"),
        default="train",
        help="the split to learn from; dev is for a corpus that has no train split",
    )
    parser.add_argument(
        "--rules", type=Path, metavar="FILE", help="label the treebanks' relations by these rules"
    )
    parser.add_argument(
        "--recipe",
        choices=("mining", "paper"),
        default="mining",
        help="paper classes every token as O, B or I, and needs only connective labels",
    )
    paper = parser.add_argument_group("with --recipe paper")
    paper.add_argument("--preset", choices=("pdtb", "tdb"), help="Table 1's row (default: pdtb)")
    paper.add_argument("--weighted", action="store_true", help="inverse-frequency weighted loss")
    paper.add_argument("--search", action="store_true", help="3-fold grid search, by document")
    paper.add_argument(
        "--parameter",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="replace a value of the preset, or the grid's (max_depth=6,8); may be repeated",
    )
    paper.add_argument(
        "--detector",
        metavar="DIR",
        help="the detector that gives verbs, senses and arguments (default: the bundled one)",
    )


def train(args: argparse.Namespace, job: "Job", report: Callable[[str], None]) -> None:
    from miner.training import recipes

    if job.rules and not job.treebanks:
        raise MinerError("--rules has nothing to label. Add --treebank FILE.conllu.")
    if args.recipe == "mining":
        refuse_options(args, "paper", "preset", "weighted", "search", "parameter", "detector")
        recipes.build_detector(job, args.teacher, report)
        return
    refuse_options(args, "mining", "unlabelled")
    if job.treebanks and not job.rules:
        raise MinerError("The paper's recipe trains no tagger. Leave out --treebank.")
    preset = args.preset or Experiment.preset
    experiment = Experiment(preset, args.weighted, args.search, tuple(args.parameter))
    recipes.build_paper_detector(job, args.detector, experiment, report)
