"""Score the whole pipeline on a labelled corpus's raw text."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from miner.cli.options import add_model_options, model_settings
from miner.errors import MinerError
from miner.settings import Settings
from miner.training.corpus import Document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="a corpus folder, or one file")
    parser.add_argument(
        "--split", choices=("train", "dev", "test"), default="test", help="default: %(default)s"
    )
    parser.add_argument(
        "--connectives",
        action="store_true",
        help="score the detector's connectives alone, as DISRPT does, with counts and errors for "
        "each; the default for a file that has only connective labels",
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_model_options(parser)


def main(args: argparse.Namespace) -> int:
    from miner.training.readers import read_corpus

    documents = read_corpus(args.corpus, args.split)
    if not args.connectives and any(document.relations for document in documents):
        print(_score_relations(args, documents))
    elif any(document.connective_parts() for document in documents):
        print(_score_connectives(args, documents))
    else:
        raise MinerError(f"{args.corpus} has no labelled connectives to score against.")
    return 0


def _score_relations(args: argparse.Namespace, documents: list[Document]) -> str:
    from miner.annotator import Annotator
    from miner.training.scoring import evaluate, format_scores

    scores = evaluate(Annotator(**asdict(model_settings(args))), documents)
    return json.dumps(scores) if args.json else format_scores(scores)


def _score_connectives(args: argparse.Namespace, documents: list[Document]) -> str:
    from miner.detector.model import Detector
    from miner.training.connective_scores import format_breakdown, score_connectives
    from miner.training.scoring import format_scores

    settings = Settings("explicit", args.language, detector=args.detector)
    settings.check()
    breakdown, seconds = score_connectives(Detector.load(settings.detector_folder()), documents)
    scores = breakdown.scores() | {"inference_milliseconds": round(1000 * seconds, 1)}
    if args.json:
        return json.dumps(scores | {"connectives": breakdown.rows()})
    return f"{format_breakdown(breakdown)}\n\n{format_scores(scores)}"
