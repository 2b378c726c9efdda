"""Train a detector or a PCP model on a labelled corpus."""

import argparse
from pathlib import Path

from miner.errors import MinerError
from miner.training.presets import Experiment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(dest="kind", metavar="MODEL", required=True)
    detector = models.add_parser("detector", help="the trees: connectives, senses and arguments")
    pcp = models.add_parser("pcp", help="an adapter that predicts unwritten connectives")
    for command in detector, pcp:
        command.add_argument("corpus", type=Path, help="a corpus folder, or one file")
        command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
        command.add_argument(
            "--treebank",
            type=Path,
            action="append",
            default=[],
            metavar="FILE",
            help="a CoNLL-U file that adds examples of word classes; may be repeated",
        )
        command.add_argument(
            "--language", default="en", help="a code, or a language file (default: %(default)s)"
        )
        command.add_argument(
            "--credits", type=Path, metavar="FILE", help="Markdown on the data, for the model card"
        )
        command.add_argument("--overwrite", action="store_true", help="replace a model in DIR")
    _add_detector_options(detector)
    pcp.set_defaults(split="train", rules=None)
    pcp.add_argument("--detector", metavar="DIR", help="the detector that it will work with")
    pcp.add_argument(
        "--encoder",
        default="FacebookAI/roberta-base",
        help="a RoBERTa or BERT model, by hub name or folder (default: %(default)s)",
    )
    pcp.add_argument(
        "--full-layers",
        type=int,
        default=7,
        help="layers that update every token; fewer is faster (default: %(default)s)",
    )
    pcp.add_argument(
        "--pretrain",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="first train one epoch on this `miner export --format cloze` file; may be repeated",
    )
    pcp.add_argument("--epochs", type=int, default=4, help="default: %(default)s")
    pcp.add_argument("--learning-rate", type=float, default=1e-3, help="default: %(default)s")
    pcp.add_argument("--seed", type=int, default=0, help="default: %(default)s")


def _add_detector_options(parser: argparse.ArgumentParser) -> None:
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


def main(args: argparse.Namespace) -> int:
    from miner.training import recipes

    job = recipes.Job(
        *(args.corpus, args.treebank, args.language, args.output, args.credits, args.overwrite),
        *(args.split, args.rules),
    )
    if job.rules and not job.treebanks:
        raise MinerError("--rules has nothing to label. Add --treebank FILE.conllu.")
    if args.kind == "detector" and args.recipe == "paper":
        if job.treebanks and not job.rules:
            raise MinerError("The paper's recipe trains no tagger. Leave out --treebank.")
        preset = args.preset or Experiment.preset
        experiment = Experiment(preset, args.weighted, args.search, tuple(args.parameter))
        recipes.build_paper_detector(job, args.detector, experiment, _report)
    elif args.kind == "detector":
        for name in "preset", "weighted", "search", "parameter", "detector":
            if getattr(args, name):
                raise MinerError(f"--{name} belongs to the paper's recipe. Add --recipe paper.")
        recipes.build_detector(job, _report)
    else:
        from miner.training.pcp import Schedule

        schedule = Schedule(args.epochs, args.learning_rate, seed=args.seed)
        recipes.build_pcp(
            job, args.detector, args.encoder, args.full_layers, args.pretrain, schedule, _report
        )
    print(f"Saved to {args.output}")
    return 0


def _report(line: str) -> None:
    print(line, flush=True)
