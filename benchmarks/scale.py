"""Measure how whole `miner run` jobs scale with workers, files and the size of the corpus.

    python -m benchmarks.scale TEXT.parquet... [--size 0.1] [--json FILE]

The texts are repeated as often as need be. Memory is read from /proc, so it needs Linux.
"""

import argparse
import contextlib
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil
import pyarrow.dataset

from benchmarks.timing import MINER, ON_THESE_CORES, conclude, first_words, read_texts, write_texts
from miner.pipeline.record import read_record
from miner.pipeline.units import unit_bytes

_WORDS, _ENCODER_WORDS, _TINY_FILES, _FEW_FILES = 20_000_000, 30_000, 10_000, 8
_SHORT_CHARACTERS = 2000
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Usage:
    peak_mb: int
    cpu_seconds: float


@dataclass(frozen=True)
class Job:
    """`actors` are those of the last stage. `seconds` is the whole command's."""

    name: str
    words: int
    relations: int
    startup_seconds: float
    mining_seconds: float
    seconds: float
    actors: list[Usage]

    @property
    def peak_mb(self) -> int:
        return max(actor.peak_mb for actor in self.actors)


@dataclass
class Bench:
    folder: Path
    jobs: list[Job] = field(default_factory=list)

    def corpus(self, texts: list[str], files: int, group_rows: int = 1000) -> tuple[Path, int]:
        """Its folder, and the number of its documents."""
        folder = self.folder / f"in-{len(os.listdir(self.folder))}"
        return write_texts(texts, folder, files, group_rows), len(texts)

    def mine(
        self, name: str, corpus: tuple[Path, int], *options: str, relations: str = "explicit"
    ) -> Job:
        print(f"Timing {name}", file=sys.stderr)
        (source, documents), output = corpus, self.folder / f"out-{len(self.jobs)}"
        command = [MINER, "run", source, "-o", output, "--relations", relations, *options]
        began = time.perf_counter()
        actors = watch(command, "TreeWorker" if relations == "explicit" else "EncoderWorker")
        seconds = time.perf_counter() - began

        record = read_record(str(output))
        written = [pyarrow.dataset.dataset(p).count_rows() for p in (output, output / "_documents")]
        wanted = [record.counts.relations.total(), documents]
        if written != wanted or not all(written):
            raise SystemExit(f"{name} wrote {written} relations and documents, not {wanted}.")
        times = record.seconds["startup"], record.seconds["mining"], seconds
        self.jobs.append(Job(name, record.counts.words, written[0], *times, actors))
        return self.jobs[-1]


def watch(command: list, kind: str) -> list[Usage]:
    """Run the command, and give the last reading from each of its actors of this kind."""
    readings = {}
    with subprocess.Popen(command, stdout=sys.stderr, env=os.environ | ON_THESE_CORES) as driver:
        parent = psutil.Process(driver.pid)
        while driver.poll() is None:
            for process in parent.children(recursive=True):
                with contextlib.suppress(psutil.Error, OSError):
                    if "".join(process.cmdline()).startswith(f"ray::{kind}"):
                        status = Path(f"/proc/{process.pid}/status").read_text()
                        if peak := re.search(r"VmHWM:\s*(\d+)", status):
                            megabytes = int(peak[1]) * 1024 // 10**6
                            readings[process.pid] = Usage(megabytes, sum(process.cpu_times()[:2]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                driver.wait(_POLL_SECONDS)
    if driver.returncode:
        raise SystemExit("The run failed.")
    return list(readings.values())


def check_alike(*jobs: Job) -> None:
    counts = {job.name: (job.words, job.relations) for job in jobs}
    if len(set(counts.values())) > 1:
        raise SystemExit(f"The same texts gave different words and relations: {counts}.")


def large_corpus(bench: Bench, texts: list[str], words: int) -> dict[str, object]:
    tenth, texts = (first_words(itertools.cycle(texts), count) for count in (words // 10, words))
    shards = bench.corpus(texts, _FEW_FILES)
    one = bench.mine("One worker", shards, "--workers", "1")
    two = bench.mine("Two workers", shards, "--workers", "2")
    single = bench.mine(
        "One file of one row group", bench.corpus(texts, 1, len(texts)), "--workers", "2"
    )
    # Units grow with the corpus, so this is the memory that a corpus of any size takes.
    largest_kb = str(unit_bytes(sys.maxsize, False) >> 10)
    largest = bench.mine("The largest units", shards, "--workers", "2", "--unit-kb", largest_kb)
    small = bench.mine("A tenth of the corpus", bench.corpus(tenth, _FEW_FILES), "--workers", "2")
    check_alike(one, two, single, largest)
    work = [actor.cpu_seconds for actor in single.actors]
    return {
        "two_workers_against_one": round(one.mining_seconds / two.mining_seconds, 2),
        "one_file_against_one_worker": round(one.mining_seconds / single.mining_seconds, 2),
        "one_file_share_of_each_actor": [round(seconds / sum(work), 2) for seconds in work],
        "tree_actor_peak_mb": {
            "1x": small.peak_mb,
            "10x": two.peak_mb,
            "largest units": largest.peak_mb,
        },
    }


def tiny_files(bench: Bench, texts: list[str], files: int) -> dict[str, object]:
    texts = list(itertools.islice(itertools.cycle(texts), files))
    few = bench.mine(f"{_FEW_FILES} files", bench.corpus(texts, _FEW_FILES), "--workers", "2")
    tiny = bench.mine(f"The same in {files:,} files", bench.corpus(texts, files), "--workers", "2")
    check_alike(few, tiny)
    return {
        "tiny_files_time_against_few": round(tiny.seconds / few.seconds, 2),
        "milliseconds_a_tiny_file": round(1000 * (tiny.seconds - few.seconds) / files, 2),
    }


def encoder_memory(bench: Bench, texts: list[str], words: int) -> dict[str, object]:
    peaks = {}
    for size, count in ("1x", words // 10), ("10x", words):
        corpus = bench.corpus(first_words(itertools.cycle(texts), count), 1)
        job = bench.mine(f"Default model, {size}", corpus, "--workers", "2", relations="all")
        peaks[size] = job.peak_mb
    return {"encoder_actor_peak_mb": peaks}


def main() -> None:
    parts = ("corpus", "files", "encoder")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", type=Path, nargs="+", help="Parquet files with a text column")
    parser.add_argument("--size", type=float, default=1.0, help="multiplies every input")
    parser.add_argument("--only", choices=parts, action="append", help="repeatable")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    texts, chosen = read_texts(args.text), args.only or parts
    short = [text[:_SHORT_CHARACTERS] for text in texts]

    facts: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        if "corpus" in chosen:
            facts |= large_corpus(bench, texts, round(_WORDS * args.size))
        if "files" in chosen:
            facts |= tiny_files(bench, short, round(_TINY_FILES * args.size))
        if "encoder" in chosen:
            facts |= encoder_memory(bench, short, round(_ENCODER_WORDS * args.size))

    print("| Job | Words | Relations | Start-up | Mining | Whole command | Peak MB of an actor |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for job in bench.jobs:
        print(
            f"| {job.name} | {job.words:,} | {job.relations:,} | {job.startup_seconds:.1f} s | "
            f"{job.mining_seconds:.1f} s | {job.seconds:.1f} s | {job.peak_mb:,} |"
        )
    conclude(list(map(asdict, bench.jobs)), facts, args.json)


if __name__ == "__main__":
    main()
