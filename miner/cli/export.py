"""Turn mined relations into training data."""

import argparse
from dataclasses import fields
from typing import Any

from miner.export.options import DOCUMENT_FORMATS, LABELS, PAIR_FORMATS, ExportOptions
from miner.senses import RELATION_TYPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mined", metavar="MINED", help="the output of `miner run`")
    parser.add_argument("-o", "--output", metavar="DEST", required=True, help="a folder or URL")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    parser.add_argument("--partial", action="store_true", help="accept a run that is not complete")
    _add(parser, "--format", "what to write", choices=PAIR_FORMATS + DOCUMENT_FORMATS)

    group = parser.add_argument_group("every format")
    _add(group, "--type", "only this type; may be repeated", choices=RELATION_TYPES)
    _add(group, "--sense", "only this sense, such as Contingency.Cause; may be repeated")
    _add(group, "--min-confidence", "the least confidence", metavar="P")
    _add(group, "--min-argument-confidence", "the least confidence in the arguments", metavar="P")
    _add(group, "--validation", "the share of documents for validation", metavar="SHARE")
    _add(group, "--test", "the share of documents for testing", metavar="SHARE")

    group = parser.add_argument_group(", ".join(PAIR_FORMATS))
    _add(group, "--label", "the connective, or the sense at level 1 to 3", choices=LABELS)
    _add(group, "--min-words", "the fewest words on a side", metavar="N")
    _add(group, "--max-words", "the most words on a side", metavar="N")
    _add(group, "--max-length-ratio", "of the longer side to the shorter", metavar="R")
    _add(group, "--min-per-label", "drop labels with fewer pairs", metavar="N")
    _add(group, "--max-per-label", "sample at most this many of a label", metavar="N", type=int)
    _add(group, "--balance", "in each split, cut every label to the size of the rarest")
    _add(
        group,
        "--exclude",
        "drop pairs that overlap this evaluation set: a file, folder or glob; may be repeated",
        metavar="PATH",
    )

    group = parser.add_argument_group("text")
    _add(group, "--tag", "tag all connectives, in place of writing the predicted ones in")


def main(args: argparse.Namespace) -> int:
    from miner.export.job import export
    from miner.export.selection import SPLITS
    from miner.mined import open_mined
    from miner.pipeline.storage import public

    values = {field.name: getattr(args, field.name) for field in fields(ExportOptions)}
    values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
    options = ExportOptions(**values)
    tally = export(open_mined(args.mined, args.partial), args.output, options, args.overwrite)

    print(f"{tally.read:>12,}  relations mined")
    for reason, removed in tally.removed.items():
        if removed:
            print(f"{-removed:>12,}  {reason[0].lower()}{reason[1:]}")
    splits = ", ".join(f"{split} {tally.splits[split]:,}" for split in SPLITS)
    print(f"{tally.written:>12,}  written to {public(args.output)} ({splits})")
    if len(tally.types) > 1:
        types = ", ".join(f"{count:,} {kind}" for kind, count in tally.types.most_common())
        print(f"{'':>12}  {types}; --type explicit keeps only the authors' own connectives")
    return 0


def _add(group: argparse._ActionsContainer, flag: str, help: str, **keywords: Any) -> None:
    """Add the option for a field of ExportOptions, whose default gives its kind."""
    default = getattr(ExportOptions, flag.removeprefix("--").replace("-", "_"))
    if isinstance(default, bool):
        keywords["action"] = "store_true"
    elif isinstance(default, tuple):
        keywords.update(action="append", default=[])
    elif default is not None:
        keywords.update(type=type(default), default=default)
        help += " (default: %(default)s)"
    group.add_argument(flag, help=help, **keywords)
