"""Name the sense of argument pairs, with a model from `miner train pcp --recipe paper`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from miner.errors import MinerError

_PAIRS_AT_ONCE = 2048


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pairs",
        nargs="?",
        default="-",
        help="JSON Lines with arg1 and arg2, and connective for PEDRR; by default standard input",
    )
    parser.add_argument("--model", metavar="DIR", required=True)


def main(args: argparse.Namespace) -> int:
    from miner.classifier import PairClassifier

    classifier = PairClassifier(args.model)
    fields = ["arg1", "arg2"] + ["connective"] * classifier.config.labels_explicit
    rows = _read(args.pairs, fields)
    for first in range(0, len(rows), _PAIRS_AT_ONCE):
        batch = rows[first : first + _PAIRS_AT_ONCE]
        predictions = classifier(*([row[name] for row in batch] for name in fields)).to_pylist()
        for row, prediction in zip(batch, predictions, strict=True):
            print(json.dumps(row | {"prediction": prediction}))
    return 0


def _read(name: str, fields: list[str]) -> list[dict[str, Any]]:
    try:
        text = (sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()).decode(
            "utf-8-sig"
        )
    except (OSError, UnicodeDecodeError) as error:
        raise MinerError(f"Cannot read {name} as UTF-8 JSON Lines: {error}") from None
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict) or not all(isinstance(row.get(at), str) for at in fields):
            raise MinerError(
                f"{name}, line {number}: expected one JSON object with text in {', '.join(fields)}."
            )
        rows.append(row)
    return rows
