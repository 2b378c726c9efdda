"""Train a detector or a PCP model on a labelled corpus."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(dest="kind", metavar="MODEL", required=True)
    detector = models.add_parser("detector", help="the trees: connectives, senses and arguments")
    pcp = models.add_parser("pcp", help="an adapter that predicts unwritten connectives")
    for command in detector, pcp:
        command.add_argument("corpus", type=Path, help="a corpus folder with train and dev splits")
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
    pcp.add_argument("--epochs", type=int, default=4, help="default: %(default)s")
    pcp.add_argument("--learning-rate", type=float, default=1e-3, help="default: %(default)s")
    pcp.add_argument("--seed", type=int, default=0, help="default: %(default)s")


def main(args: argparse.Namespace) -> int:
    from miner.training import recipes

    job = recipes.Job(
        args.corpus, args.treebank, args.language, args.output, args.credits, args.overwrite
    )
    if args.kind == "detector":
        recipes.build_detector(job, _report)
    else:
        from miner.training.pcp import Schedule

        schedule = Schedule(args.epochs, args.learning_rate, seed=args.seed)
        recipes.build_pcp(job, args.detector, args.encoder, args.full_layers, schedule, _report)
    print(f"Saved to {args.output}")
    return 0


def _report(line: str) -> None:
    print(line, flush=True)
