"""Mine a corpus through random kills, and compare every row with an undisturbed run.

The corpus is repeated or cut to the number of words asked for. Each kill is a SIGKILL of the
driver, of one actor, or of every process of the run, which is started again when it has died.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.timing import MINER
from miner.pipeline.record import read_record


def build_corpus(sources: list[Path], words: int, folder: Path) -> None:
    folder.mkdir()
    for number, source in enumerate(itertools.cycle(sources)):
        table = pq.read_table(source, columns=["text"])
        # Tokens with a letter or digit, so that this never counts more words than the miner.
        counts = pc.count_substring_regex(table["text"], r"\S*[\pL\pN]\S*").fill_null(0)
        running = np.cumsum(counts.to_numpy())
        table = table.slice(0, np.searchsorted(running, words) + 1)
        pq.write_table(table, folder / f"{number:05}.parquet")
        if (words := words - running[len(table) - 1]) <= 0:
            return


class Run:
    """One command on a private cluster, started again as often as need be."""

    def __init__(self, corpus: Path, output: Path, relations: str) -> None:
        self.output = output
        self._command = [MINER, "run", corpus, "-o", output, "--relations", relations]
        self._log = output.with_suffix(".log")
        self.start()

    def start(self) -> None:
        environment = os.environ | {"RAY_ADDRESS": "local"}
        with self._log.open("w") as log:
            self.driver = subprocess.Popen(self._command, stdout=log, stderr=log, env=environment)

    def finish(self) -> None:
        if self.driver.wait():
            raise SystemExit(f"The run failed:\n{self._log.read_text()}")

    def parts(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.output.glob("*.parquet")}

    def kill(self, victim: str, chance: random.Random) -> bool:
        """False if there is no such process just now."""
        driver = psutil.Process(self.driver.pid)
        family = [driver, *driver.children(recursive=True)]
        if victim.endswith("Worker"):
            actors = _titled(family, f"ray::{victim}")
            return _kill(chance.sample(actors, min(len(actors), 1)))
        _kill(family if victim == "everything" else [driver])
        self.driver.wait()
        # The actors must follow the driver by themselves. Ray's agents take a minute over it.
        deadline = time.monotonic() + 120
        while survivors := _titled(family, "ray::"):
            assert time.monotonic() < deadline, f"left running: {survivors}"
            time.sleep(0.1)
        return _kill(family)


def _kill(processes: list[psutil.Process]) -> bool:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    return bool(processes)


def _titled(processes: list[psutil.Process], prefix: str) -> list[psutil.Process]:
    return [process for process in processes if _title(process).startswith(prefix)]


def _title(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline()) if process.is_running() else ""
    except psutil.NoSuchProcess:
        return ""


def disturb(run: Run, kills: int, units: int, victims: list[str], seed: int) -> Counter[str]:
    """Kills come at random points of progress, so some fall in the start-up after another."""
    chance, done, finished = random.Random(seed), Counter(), {}
    for moment in sorted(chance.uniform(0, 0.85 * units) for _ in range(kills)):
        while len(run.parts()) < int(moment) and run.driver.poll() is None:
            time.sleep(0.02)
        time.sleep(chance.uniform(0, 0.3))
        victim = chance.choice(victims)
        while run.driver.poll() is None and not run.kill(victim, chance):
            time.sleep(0.02)
        if run.driver.returncode not in (None, -9):
            break
        done[victim] += 1
        for path in run.parts():
            pq.read_metadata(path)  # A reader must never see a partial file.
        if run.driver.returncode:
            assert finished.items() <= run.parts().items(), "a finished unit was redone"
            finished = run.parts()
            run.start()
    run.finish()
    assert finished.items() <= run.parts().items(), "a finished unit was redone"
    return done


def row_hashes(folder: Path) -> np.ndarray:
    paths = sorted(folder.glob("*.parquet"))
    return np.concatenate([pl.read_parquet(path).hash_rows().to_numpy() for path in paths])


def compare(reference: Path, disturbed: Path) -> dict[str, int]:
    wanted, got = row_hashes(reference), row_hashes(disturbed)
    return {
        "rows": len(got),
        "lost": len(np.setdiff1d(wanted, got)),
        "strange": len(np.setdiff1d(got, wanted)),
        "repeated": len(got) - len(np.unique(got)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="Parquet files with a text column")
    parser.add_argument("--relations", choices=("explicit", "all"), default="explicit")
    parser.add_argument("--words", type=int, default=100_000_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    victims = ["driver", "everything", "TreeWorker"] + ["EncoderWorker"] * (args.relations == "all")

    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        corpus, reference, disturbed = (Path(scratch, name) for name in ("in", "calm", "killed"))
        build_corpus(args.sources, args.words, corpus)
        stack.callback(lambda: run.driver.kill())
        run = Run(corpus, reference, args.relations)
        run.finish()
        record = read_record(str(reference))
        run = Run(corpus, disturbed, args.relations)
        kills = disturb(run, args.kills, record.units, victims, args.seed)
        tables = {
            "relations": compare(reference, disturbed),
            "documents": compare(reference / "_documents", disturbed / "_documents"),
        }
        same_counts = read_record(str(disturbed)).counts == record.counts
    wrong = sum(count for table in tables.values() for key, count in table.items() if key != "rows")
    passed = same_counts and not wrong and kills.total() == args.kills
    summary = {"words": record.counts.words, "units": record.units, "kills": kills}
    print(json.dumps(summary | tables | {"same_counts": same_counts, "passed": passed}, indent=2))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
