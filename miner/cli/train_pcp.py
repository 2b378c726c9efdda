"""An encoder that predicts unwritten connectives."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from miner.cli.corpus_options import positive
from miner.cli.options import refuse_options
from miner.errors import MinerError
from miner.training import schedule as schedules

if TYPE_CHECKING:
    from miner.training.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recipe",
        choices=("mining", "paper"),
        default="mining",
        help="mining reads running text; paper reads a prompt for each pair of arguments",
    )
    parser.add_argument(
        "--encoder",
        default="FacebookAI/roberta-base",
        help="a masked language model, by hub name or folder (default: %(default)s)",
    )
    parser.add_argument(
        "--tuning",
        choices=("lora", "full"),
        help="default: lora for mining, and full for the paper",
    )
    parser.add_argument(
        "--pretrain",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="first train one epoch on this `miner export --format cloze` file; may be repeated",
    )
    parser.add_argument("--epochs", type=positive, help="default: 4 for mining, 3 for the paper")
    parser.add_argument("--learning-rate", type=float, help="default: by recipe and tuning")
    parser.add_argument(
        "--frozen-layers",
        type=positive,
        help="the lowest layers, which lora leaves alone; more trains faster (default: 2)",
    )
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")

    mining = parser.add_argument_group("with --recipe mining")
    mining.add_argument("--detector", metavar="DIR", help="the detector that it will work with")
    mining.add_argument(
        "--recalibrate",
        metavar="MODEL",
        help="train nothing: fit this model's confidence to the dev split and the detector",
    )
    mining.add_argument(
        "--full-layers",
        type=positive,
        help="layers that update every token; fewer is faster (default: 60%% of them)",
    )

    paper = parser.add_argument_group("with --recipe paper")
    paper.add_argument("--task", choices=("pcp", "pidrp", "pedrr"), help="default: pcp")
    paper.add_argument(
        "--template",
        action="append",
        default=[],
        help="a row of Table 1 (1 to 6), or text with {arg1}, {arg2} and <mask>; "
        "several are ranked on the dev split",
    )
    paper.add_argument("--search", action="store_true", help="rank all six templates")
    paper.add_argument(
        "--answers",
        metavar="SET",
        help="search, pdtb2, conll16, pdtb3, pdtb2-senses, pdtb3-senses, top-senses or a JSON "
        "file (default: by task and corpus)",
    )
    paper.add_argument("--level", type=int, choices=(1, 2), help="cut the senses to this level")
    paper.add_argument("--batch-size", type=positive, help="pairs; default: 4, or 8 with lora")


def train(args: argparse.Namespace, job: "Job", report: Callable[[str], None]) -> None:
    if args.recipe == "paper":
        refuse_options(
            args, "mining", "detector", "full_layers", "treebank", "unlabelled", "recalibrate"
        )
        from miner.training.pairs import TEMPLATES, PairRecipe, build_pair_model

        templates = [*TEMPLATES] * args.search + args.template
        choices = args.task or "pcp", templates, args.answers, args.level
        pairs = PairRecipe(args.encoder, _schedule(args), args.pretrain, *choices)
        build_pair_model(job, pairs, report)
    else:
        refuse_options(
            args, "paper", "task", "template", "search", "answers", "level", "batch_size"
        )
        from miner.training.pcp import MiningRecipe, build_pcp, recalibrate

        if args.recalibrate:
            recalibrate(job, args.recalibrate, args.detector, report)
            return
        models = args.detector, args.full_layers, args.teacher
        build_pcp(job, MiningRecipe(args.encoder, _schedule(args), args.pretrain, *models), report)


def _schedule(args: argparse.Namespace) -> schedules.Schedule:
    if args.learning_rate is not None and not 0 < args.learning_rate < 1 or args.seed < 0:
        raise MinerError("Pass a --learning-rate between 0 and 1, and a --seed of 0 or more.")
    if args.recipe == "paper":
        preset = schedules.PAPER_WITH_LORA if args.tuning == "lora" else schedules.PAPER
    else:
        preset = schedules.FULL if args.tuning == "full" else schedules.Schedule()
    if args.frozen_layers and not preset.rank:
        raise MinerError("--frozen-layers needs --tuning lora.")
    names = "epochs", "learning_rate", "frozen_layers", "seed"
    given = {name: getattr(args, name) for name in names}
    given["batch_windows"] = args.batch_size
    return replace(preset, **{name: value for name, value in given.items() if value is not None})
