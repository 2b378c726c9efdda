"""Show the progress, counts and failures of a run, during it or after it."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="the output of `miner run`")
    parser.add_argument("--json", action="store_true", help="print the whole run record")


def main(args: argparse.Namespace) -> int:
    from miner.pipeline.status import read_status

    status = read_status(args.output)
    print(status.record.to_json() if args.json else "\n".join(status.lines()))
    return 1 if status.record.failures else 0
