"""Score the whole pipeline on a labelled corpus's raw text."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from miner.cli.options import add_model_options, model_settings
from miner.errors import MinerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a corpus folder, or one file")
    parser.add_argument(
        "--split", choices=("train", "dev", "test"), default="test", help="default: %(default)s"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_model_options(parser)


def main(args: argparse.Namespace) -> int:
    from miner.annotator import Annotator
    from miner.training.readers import read_corpus
    from miner.training.scoring import evaluate, format_scores

    settings = model_settings(args)
    documents = read_corpus(args.corpus, args.split)
    if not any(document.relations for document in documents):
        raise MinerError(f"{args.corpus} has no labelled relations to score against.")
    scores = evaluate(Annotator(**asdict(settings)), documents)
    print(json.dumps(scores) if args.json else format_scores(scores))
    return 0
