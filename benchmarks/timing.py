"""What the benchmarks share: their texts, and how measurements are printed and saved."""

import json
import os
import platform
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

MINER = Path(sys.executable).with_name("miner")
# Keeps `miner run` off any cluster that this machine is in, and off its GPUs.
ON_THESE_CORES = {"RAY_ADDRESS": "local", "CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Measurement:
    name: str
    seconds: float
    words: int
    tokens: int  # the encoder's where there is one, else the detector's
    outputs: int  # connectives, relations or pairs: proof that the work was done
    baseline: str = ""

    @property
    def words_a_second(self) -> float:
        return self.words / self.seconds


def timed(work: Callable[[], tuple[int, int]]) -> tuple[float, int, int]:
    """Seconds, then the outputs and tokens that `work` returns."""
    start = time.perf_counter()
    outputs, tokens = work()
    return time.perf_counter() - start, outputs, tokens


def read_texts(paths: list[Path]) -> list[str]:
    columns = (pq.read_table(path, columns=["text"])["text"] for path in paths)
    return [text for column in columns for text in column.to_pylist() if text]


def write_texts(texts: list[str], folder: Path, files: int = 1, group_rows: int = 1000) -> Path:
    """A new folder of Parquet files that share the texts in order."""
    folder.mkdir()
    for file in range(files):
        share = texts[len(texts) * file // files : len(texts) * (file + 1) // files]
        pq.write_table(pa.table({"text": share}), folder / f"{file:05}.parquet", group_rows)
    return folder


def count_words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def first_words(texts: Iterable[str], words: int) -> list[str]:
    """Whole texts from the start, until they hold this many words."""
    taken = []
    for text in texts:
        if words <= 0:
            break
        taken.append(text)
        words -= len(text.split())
    return taken


def batches(texts: list[str], words: int) -> Iterator[pa.LargeStringArray]:
    while batch := first_words(texts, words):
        yield pa.array(batch, pa.large_string())
        texts = texts[len(batch) :]


def report(measurements: list[Measurement], facts: dict[str, object], path: Path | None) -> None:
    speeds = {item.name: item.words_a_second for item in measurements}
    print("| Path | Words | Outputs | Tokens a second | Words a second | Against baseline |")
    print("|---|--:|--:|--:|--:|---|")
    rows = []
    for item in measurements:
        if item.outputs == 0:
            raise SystemExit(f"{item.name} produced nothing, so its time means nothing.")
        ratios = {
            name: item.words_a_second / speeds[name] for name in item.baseline.split("; ") if name
        }
        against = "; ".join(f"{ratio:.1f}x {name}" for name, ratio in ratios.items())
        print(
            f"| {item.name} | {item.words:,} | {item.outputs:,} | "
            f"{item.tokens / item.seconds:,.0f} | {item.words_a_second:,.0f} | {against} |"
        )
        rows.append(asdict(item) | {"words_a_second": item.words_a_second, "ratios": ratios})
    conclude(rows, facts, path)


def conclude(rows: list[dict], facts: dict[str, object], path: Path | None) -> None:
    """Print the facts under a table, and save them with its rows."""
    facts = {"machine": platform.machine(), "cores": os.cpu_count(), **facts}
    print(*(f"{name}: {value}" for name, value in facts.items()), sep="\n")
    if path:
        path.write_text(json.dumps(facts | {"measurements": rows}, indent=1) + "\n")
