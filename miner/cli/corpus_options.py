"""The options of the commands that mine a corpus."""

import argparse
import os
import shlex
from typing import TYPE_CHECKING

from miner.cli.options import add_model_options, add_option, model_settings

if TYPE_CHECKING:
    from miner.pipeline.request import Request


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="*",
        help="a file, folder, glob or fsspec URL of Parquet, JSON Lines or .txt files",
    )
    add_option(parser, "--text-column", metavar="COLUMN", default="text", help="default: text")
    add_option(parser, "--id-column", metavar="COLUMN", help="default: id, in files that have it")
    parser.add_argument(
        "--keep", metavar="COLUMN", action="append", help="copy a column to the output; repeatable"
    )
    add_model_options(parser)
    add_option(
        parser,
        "--device",
        choices=("auto", "cpu", "cuda"),
        default="auto",
        help="where the encoder runs (default: GPUs if the cluster has any)",
    )


def corpus_request(
    args: argparse.Namespace, limit: int | None = None, workers: int | None = None
) -> "Request":
    from miner.pipeline.columns import Columns
    from miner.pipeline.request import Request

    inputs = args.inputs or shlex.split(os.environ.get("MINER_INPUT", ""))
    keep = args.keep or shlex.split(os.environ.get("MINER_KEEP", ""))
    columns = Columns(args.text_column, args.id_column, tuple(dict.fromkeys(keep)))
    return Request(tuple(inputs), model_settings(args), columns, limit, args.device, workers)
