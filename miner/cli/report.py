"""Write one web page of statistics and examples for a mined corpus."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mined", metavar="MINED", help="the output of `miner run`")
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="report.html", help="default: %(default)s"
    )
    parser.add_argument("--by", metavar="COLUMN", help="compare by a column that the run kept")
    parser.add_argument(
        "--examples",
        metavar="N",
        type=int,
        default=2000,
        help="the size of the random sample; 0 leaves examples out (default: %(default)s)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a file of another kind")
    parser.add_argument("--partial", action="store_true", help="accept a run that is not complete")


def main(args: argparse.Namespace) -> int:
    from miner.mined import open_mined
    from miner.pipeline.storage import public
    from miner.report.page import write_report

    mined = open_mined(args.mined, args.partial)
    write_report(mined, args.output, args.by, args.examples, args.overwrite)
    print(f"Wrote {public(args.output)}")
    return 0
