"""Show the relations in one text, without Ray."""

import argparse
import gc
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from miner.cli.options import add_model_options, model_settings
from miner.errors import MinerError

_COLOURS = {"arg1": "36", "connective": "1;33", "arg2": "32"}
_LOOKS_LIKE_A_FILE = re.compile(r"\S*\.(txt|md|text|parquet|jsonl?|gz)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", nargs="?", default="-", help="the text, or a UTF-8 file; by default standard input"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object per relation")
    add_model_options(parser)


def main(args: argparse.Namespace) -> int:
    settings, text = model_settings(args), _read(args.text)
    is_own_process = "pyarrow" not in sys.modules  # else a larger program is calling
    with _quick_start() if is_own_process and not settings.uses_encoder else nullcontext():
        from miner.annotator import Annotator

        relations, documents = Annotator(**asdict(settings)).annotate_with_documents(text)
    if reason := documents["skipped"][0].as_py():
        raise MinerError(f"The text was skipped: {reason.replace('_', ' ')}.")
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for row in relations.to_pylist():
        print(json.dumps(row) if args.json else _describe(row, coloured))
    if not len(relations):
        print("No relations found.", file=sys.stderr)
    return 0


class _WithoutProbes:
    """Arrow imports pandas, and Numba SciPy's BLAS, only to see whether they are installed."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in ("pandas", "scipy.linalg"):
            raise ModuleNotFoundError(name)


@contextmanager
def _quick_start() -> Iterator[None]:
    """Spare the trees over a third of their start-up."""
    finder = _WithoutProbes()
    sys.meta_path.insert(0, finder)
    gc.disable()  # imports make many lasting objects, which it would go through again and again
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        sys.meta_path.remove(finder)


def _read(argument: str) -> str:
    if argument == "-":
        data = sys.stdin.buffer.read()
    elif os.path.isfile(argument):
        data = Path(argument).read_bytes()
    elif _LOOKS_LIKE_A_FILE.fullmatch(argument) or os.path.isdir(argument):
        raise MinerError(f"No file at {argument}. Pass a text file, or the text in quotes.")
    else:
        data = os.fsencode(argument)
    if b"\0" in data:
        raise MinerError("That is not UTF-8 text. Save it as UTF-8, or use `miner run` on Parquet.")
    return data.decode("utf-8", "replace")


def _describe(row: dict[str, Any], coloured: bool) -> str:
    lines = [f"{row['type']}  {row['sense']}  {row['confidence']:.2f}"]
    for part, colour in _COLOURS.items():
        # Control characters in the text must not reach the terminal.
        words = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", row[part]).split())
        if part == "connective" and row["type"] == "implicit":
            words = f"({words})"
        if words:
            lines.append(f"  {part:<11}" + (f"\033[{colour}m{words}\033[0m" if coloured else words))
    return "\n".join(lines) + "\n"
