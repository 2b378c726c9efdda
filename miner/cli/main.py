"""The `miner` command."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from miner.errors import MinerError

# Each is a module here with `add_arguments(parser)` and `main(args) -> int`. They import
# their heavy dependencies inside `main`, so that `--help` is instant.
COMMANDS = (
    *("run", "status", "estimate", "annotate", "export", "report"),
    *("train", "evaluate", "classify"),
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="miner", description="Mine discourse relations from large corpora."
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    modules = {name: importlib.import_module(f"miner.cli.{name}") for name in COMMANDS}
    for name, module in modules.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    args = parser.parse_args(argv)
    try:
        return modules[args.command].main(args)
    except MinerError as error:
        print(f"miner: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
