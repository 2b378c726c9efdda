"""Mine a corpus into a folder of Parquet files. Run it again to resume."""

import argparse
import os
import sys

from miner.cli.corpus_options import add_corpus_options, corpus_request, positive
from miner.cli.options import add_option
from miner.errors import MinerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option(parser, "-o", "--output", metavar="OUT", help="a folder or an fsspec URL")
    add_corpus_options(parser)
    add_option(parser, "--limit", metavar="N", type=positive, help="only the first N documents")
    add_option(
        parser,
        "--workers",
        metavar="N",
        type=positive,
        help="use at most N cores, or N GPUs (default: all of the cluster's)",
    )
    add_option(
        parser,
        "--unit-kb",
        metavar="N",
        type=positive,
        help="kilobytes of text for each output file (default: by the size of the corpus)",
    )
    parser.add_argument(
        "--overwrite",
        action="store_true",
        default=os.environ.get("MINER_OVERWRITE", "").lower() in ("1", "true", "yes"),
        help="remove what earlier runs wrote to OUT, and start afresh",
    )


def main(args: argparse.Namespace) -> int:
    from miner.pipeline.job import run
    from miner.pipeline.summary import shortened

    if not args.output:
        raise MinerError("There is no output. Pass -o OUT, or set MINER_OUTPUT.")
    request = corpus_request(args, args.limit, args.workers)
    report = run(request, args.output, args.overwrite, args.unit_kb and args.unit_kb << 10)
    print("\n".join(report.lines()))
    for failure in shortened(report.record.failures):
        print(f"miner: {failure}", file=sys.stderr)
    return 1 if report.record.failures else 0
