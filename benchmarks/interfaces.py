"""Time each command, and `Annotator`, on a small and a large input.

    python -m benchmarks.interfaces GUM TEXT.parquet... [--size 0.1] [--json FILE]

A command's time is the whole process's, start-up included. `Annotator` is timed once it is loaded.
The large inputs go through the trees alone.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow.dataset

from benchmarks.timing import (
    MINER,
    ON_THESE_CORES,
    conclude,
    count_words,
    first_words,
    read_texts,
    write_texts,
)
from miner import Annotator
from miner.training.corpora.splits import corpus_files
from miner.training.readers import read_corpus

_SENTENCE = "The council closed the bridge because the piers were old."
_SMALL_WORDS, _RUN_WORDS, _ANNOTATE_WORDS = 2000, 10_000_000, 1_000_000
_SMALL_TRAINING, _LARGE_TRAINING = 8, 200  # documents; GUM has fewer, so that is all of them


@dataclass(frozen=True)
class Timing:
    name: str
    words: int
    seconds: float
    outputs: int
    kind: str  # of the outputs


@dataclass
class Bench:
    folder: Path
    timings: list[Timing] = field(default_factory=list)

    def add(self, timing: Timing) -> None:
        if not timing.outputs:
            raise SystemExit(f"{timing.name} gave no {timing.kind}, so its time means nothing.")
        print(f"{timing.name}: {timing.seconds:.2f} s", file=sys.stderr)
        self.timings.append(timing)

    def command(
        self, name: str, words: int, arguments: list, kind: str, count: Callable[[str], int]
    ) -> None:
        """`count` gets what the command printed, and says how many outputs it made."""
        began = time.perf_counter()
        printed = subprocess.check_output(
            [MINER, *arguments], text=True, env=os.environ | ON_THESE_CORES
        )
        self.add(Timing(name, words, time.perf_counter() - began, count(printed), kind))


def count_lines(printed: str) -> int:
    return printed.count("\n")


def count_rows(folder: Path, pattern: str = "*.parquet") -> int:
    return pyarrow.dataset.dataset(list(folder.glob(pattern))).count_rows()


def count_bytes(*paths: Path) -> int:
    return sum(path.stat().st_size for path in paths)


def time_annotate(bench: Bench, texts: list[str], relations: str) -> None:
    path = bench.folder / "text.txt"
    path.write_text("\n\n".join(texts), "utf-8")
    arguments = ["annotate", path, "--json", "--relations", relations]
    name = f"`miner annotate --relations {relations}`"
    bench.command(name, count_words(texts), arguments, "relations", count_lines)


def time_annotator(bench: Bench, inputs: list[list[str]], relations: str) -> None:
    annotator = Annotator(relations, device="cpu")
    annotator.annotate("It rained, so we stayed in.")  # loads the kernels
    for texts in inputs:
        began = time.perf_counter()
        rows = len(annotator.annotate(texts))
        seconds = time.perf_counter() - began
        name = f'`Annotator("{relations}")`'
        bench.add(Timing(name, count_words(texts), seconds, rows, "relations"))


def time_run_and_readers(bench: Bench, texts: list[str], relations: str) -> None:
    """Mine the texts, then export and report on what was mined."""
    folder, words = Path(tempfile.mkdtemp(dir=bench.folder)), count_words(texts)
    mined, pairs, page = folder / "mined", folder / "pairs", folder / "report.html"
    run = ["run", write_texts(texts, folder / "in"), "-o", mined, "--relations", relations]
    name = f"`miner run --relations {relations}`"
    bench.command(name, words, run, "relations", lambda _: count_rows(mined))
    export, report = ["export", mined, "-o", pairs], ["report", mined, "-o", page]
    bench.command(
        "`miner export`", words, export, "pairs", lambda _: count_rows(pairs, "**/*.parquet")
    )
    bench.command("`miner report`", words, report, "bytes", lambda _: count_bytes(page))


def labelled(bench: Bench, corpus: Path, split: str, documents: int) -> tuple[Path, int]:
    """One CoNLL-U file of documents spread through a split, and the words in it."""
    files = [file for file, its_split in corpus_files(corpus).items() if its_split == split]
    chosen = files[:: max(len(files) // documents, 1)][:documents]
    path = bench.folder / f"{split}-{documents}.conllu"
    path.write_bytes(b"\n".join(file.read_bytes() for file in chosen))
    return path, count_words([document.text for document in read_corpus(path, split)])


def time_training(bench: Bench, path: Path, words: int) -> None:
    model = Path(tempfile.mkdtemp(dir=bench.folder))
    bench.command(
        "`miner train detector`",
        words,
        ["train", "detector", path, "-o", model],
        "bytes",
        lambda _: count_bytes(*model.glob("*.safetensors")),
    )


def time_evaluation(bench: Bench, path: Path, words: int, relations: str) -> None:
    bench.command(
        f"`miner evaluate --relations {relations}`",
        words,
        ["evaluate", path, "--split", "dev", "--json", "--relations", relations],
        "scores",
        lambda printed: sum(score > 0 for score in json.loads(printed).values()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="GUM's folder")
    parser.add_argument("text", type=Path, nargs="+", help="Parquet files with a text column")
    parser.add_argument("--size", type=float, default=1.0, help="multiplies the large inputs")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    texts = read_texts(args.text)
    small = first_words(texts, _SMALL_WORDS)
    long, large = (
        first_words(itertools.cycle(texts), round(words * args.size))
        for words in (_ANNOTATE_WORDS, _RUN_WORDS)
    )

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        # First, so that no command pays for compiling the kernels or downloading the encoder.
        time_annotator(bench, [[_SENTENCE], small], "all")
        time_annotator(bench, [[_SENTENCE], large], "explicit")
        bench.command("`miner --help`", 0, ["--help"], "lines", count_lines)
        time_annotate(bench, [_SENTENCE], "all")
        time_annotate(bench, [_SENTENCE], "explicit")
        time_annotate(bench, long, "explicit")
        time_run_and_readers(bench, small, "all")
        time_run_and_readers(bench, large, "explicit")
        for documents in _SMALL_TRAINING, max(round(_LARGE_TRAINING * args.size), _SMALL_TRAINING):
            time_training(bench, *labelled(bench, args.corpus, "train", documents))
        time_evaluation(bench, *labelled(bench, args.corpus, "dev", 1), "all")
        time_evaluation(bench, *labelled(bench, args.corpus, "dev", sys.maxsize), "explicit")

    timings = sorted(bench.timings, key=lambda timing: (timing.name, timing.words))
    print("| Interface | Words | Output | Seconds |")
    print("|---|--:|--:|--:|")
    for timing in timings:
        output = f"{timing.outputs:,} {timing.kind}"
        print(f"| {timing.name} | {timing.words:,} | {output} | {timing.seconds:.3f} |")
    conclude(list(map(asdict, timings)), {}, args.json)


if __name__ == "__main__":
    main()
