"""Mine a small sample of a corpus, and forecast the size and time of the whole run."""

import argparse
import json

from miner.cli.corpus_options import add_corpus_options, corpus_request, positive
from miner.cli.options import add_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser)
    add_option(
        parser,
        "--workers",
        metavar="N",
        type=positive,
        help="forecast for N cores, or N GPUs, like the ones here (default: all of the cluster's)",
    )
    parser.add_argument("--json", action="store_true", help="print the forecast as JSON")


def main(args: argparse.Namespace) -> int:
    from miner.pipeline.estimate import estimate

    forecast = estimate(corpus_request(args), args.workers)
    print(json.dumps(vars(forecast)) if args.json else "\n".join(forecast.lines()))
    return 0
