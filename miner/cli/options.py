"""Options that several commands share."""

import argparse
import os
from typing import Any

from miner.errors import MinerError
from miner.settings import Settings


def add_option(parser: argparse.ArgumentParser, *flags: str, **keywords: Any) -> None:
    """Add an option whose default can come from the environment: --a-b from MINER_A_B."""
    variable = "MINER_" + flags[-1].removeprefix("--").replace("-", "_").upper()
    keywords["default"] = os.environ.get(variable) or keywords.get("default")
    parser.add_argument(*flags, **keywords)


def refuse_options(args: argparse.Namespace, recipe: str, *names: str) -> None:
    """These options belong to another recipe than the one that was chosen."""
    for name in names:
        if getattr(args, name):
            raise MinerError(f"--{name.replace('_', '-')} works only with --recipe {recipe}.")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add_option(
        parser,
        "--relations",
        choices=("all", "explicit"),
        default=Settings.relations,
        help="explicit uses the trees alone, and is far faster (default: %(default)s)",
    )
    add_option(parser, "--language", default=Settings.language, help="default: %(default)s")
    add_option(
        parser,
        "--model",
        metavar="base|small|DIR",
        default=Settings.model,
        help="the PCP model (default: %(default)s)",
    )
    add_option(parser, "--detector", metavar="DIR", help="a folder from `miner train detector`")
    add_option(
        parser,
        "--min-confidence",
        metavar="P",
        type=float,
        default=Settings.min_confidence,
        help="leave out relations below this confidence",
    )


def model_settings(args: argparse.Namespace) -> Settings:
    settings = Settings(
        args.relations, args.language, args.model, args.detector, args.min_confidence
    )
    settings.check()
    return settings
