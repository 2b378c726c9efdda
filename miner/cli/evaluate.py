"""Score the models on a labelled corpus: from its raw text, or a pair model on its pairs."""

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
        "--split",
        choices=("train", "dev", "test", "blind"),
        default="test",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--connectives",
        action="store_true",
        help="score the detector's connectives alone, as DISRPT does, with counts and errors for "
        "each; the default for a file that has only connective labels",
    )
    parser.add_argument(
        "--mining",
        action="store_true",
        help="score a pair model on what it mines from raw text, not on the gold argument pairs",
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_model_options(parser)


def main(args: argparse.Namespace) -> int:
    from miner.training.readers import read_corpus

    documents = read_corpus(args.corpus, args.split)
    if not args.connectives and any(document.relations for document in documents):
        settings = model_settings(args)
        on_pairs = settings.is_pair_model and not args.mining
        print((_score_pairs if on_pairs else _score_relations)(args, settings, documents))
    elif any(document.connective_parts() for document in documents):
        print(_score_connectives(args, documents))
    else:
        raise MinerError(f"{args.corpus} has no labelled connectives to score against.")
    return 0


def _score_pairs(args: argparse.Namespace, settings: Settings, documents: list[Document]) -> str:
    from miner.classifier import PairClassifier
    from miner.training.pair_examples import as_columns, gold_pairs
    from miner.training.pair_scores import as_json, format_level, score_pairs, summary
    from miner.training.scoring import format_scores

    classifier = PairClassifier(settings.model)
    pairs = gold_pairs(documents, classifier.config)
    levels = score_pairs(pairs, classifier.read(as_columns(pairs)), classifier.config.answers)
    if args.json:
        return json.dumps(as_json(levels))
    return "\n\n".join([*map(format_level, levels.values()), format_scores(summary(levels))])


def _score_relations(
    args: argparse.Namespace, settings: Settings, documents: list[Document]
) -> str:
    from miner.annotator import Annotator
    from miner.training.scoring import evaluate, format_scores

    scores = evaluate(Annotator(**asdict(settings)), documents)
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
