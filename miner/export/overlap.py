"""Finds pairs that share text with evaluation sets."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl
import pyarrow.parquet as pq

from miner.errors import MinerError
from miner.pipeline import storage

RUN_WORDS = 8
_TEXTS_A_BATCH = 5_000


class EvaluationSets:
    """A side overlaps if RUN_WORDS of its words in a row, or all of a shorter side, are in a set.

    The hashes never leave this process, so Polars' own will do.
    """

    def __init__(self, urls: Iterable[str], shortest_side: int) -> None:
        self._shortest = min(shortest_side, RUN_WORDS)
        hashes = []
        for url in urls:
            texts = _read_texts(url)
            found = []
            while batch := list(itertools.islice(texts, _TEXTS_A_BATCH)):
                runs = _runs(pl.Series(batch, dtype=pl.String), self._shortest)
                found.append(runs["hash"].unique())
            if not any(map(len, found)):
                raise MinerError(
                    f"--exclude {storage.public(url)} holds no text of {self._shortest} words or "
                    "more. Pass Parquet, JSON, CoNLL-U or plain text files."
                )
            hashes += found
        self._hashes = pl.concat(hashes).unique().sort()

    def overlap(self, sides: pl.Series) -> pl.Series:
        runs = _runs(sides, self._shortest).filter(
            pl.col("length") == pl.col("text_words").clip(upper_bound=RUN_WORDS)
        )
        nearest = self._hashes.search_sorted(runs["hash"]).clip(upper_bound=len(self._hashes) - 1)
        hits = runs["index"].filter(self._hashes.gather(nearest) == runs["hash"])
        return pl.int_range(len(sides), dtype=pl.UInt32, eager=True).is_in(hits.implode())


def _runs(texts: pl.Series, shortest: int) -> pl.DataFrame:
    """A hash of every run of `shortest` to RUN_WORDS words, with the index of its text."""
    words = (
        texts.str.normalize("NFKC")
        .str.to_lowercase()
        # Evaluation sets are often tokenised: "do n't", "can not".
        .str.replace_all(r" n['’]t\b", "n't")
        .str.replace_all(r"\bcannot\b", "can not")
        .str.extract_all(r"[\p{L}\p{M}\p{N}]+")
        .to_frame("word")
        .with_row_index("index")
        .with_columns(text_words=pl.col("word").list.len())
        .explode("word")
        .with_columns(pl.col("word").hash())
    )
    return pl.concat(
        words.select(
            "index",
            "text_words",
            length=pl.lit(length),
            hash=pl.struct(pl.col("word").shift(-i).alias(str(i)) for i in range(length)).hash(),
        ).filter(pl.col("index").shift(1 - length) == pl.col("index"))
        for length in range(shortest, RUN_WORDS + 1)
    )


def _read_texts(url: str) -> Iterator[str]:
    fs, path = storage.locate(url)

    def find() -> list[str]:
        roots = [fs.info(path)["name"]] if fs.exists(path) else fs.glob(path)
        found = ((root, file) for root in roots for file in fs.find(root))
        return [file for root, file in found if "/." not in file.removeprefix(root)]  # not .git

    paths = storage.retrying("list", url, find)
    if not paths:
        raise MinerError(f"--exclude {storage.public(url)} matches no file. Check the path.")
    for path in paths:
        try:
            with fs.open(path, compression="infer") as file:
                yield from _texts_in(file, path.lower().split("/")[-1].split(".")[1:])
        except (ValueError, OSError) as error:
            raise MinerError(
                f"Cannot read --exclude {storage.public(path)}: {storage.first_line(error)}. "
                "Pass Parquet, or JSON, CoNLL-U or plain text in UTF-8."
            ) from error


def _texts_in(file: IO[bytes], suffixes: list[str]) -> Iterator[str]:
    if "parquet" in suffixes:
        for batch in pq.ParquetFile(file).iter_batches(_TEXTS_A_BATCH):
            yield from _strings(batch.to_pylist())
        return
    lines = (line.decode("utf-8-sig") for line in file)
    if {"json", "jsonl", "ndjson"} & set(suffixes):
        yield from _json_strings("".join(lines))
    elif {"conllu", "tok"} & set(suffixes):
        # Word lines only: not comments, multiword ranges (1-2) or empty nodes (1.1).
        rows = (line.split("\t") for line in lines)
        yield " ".join(row[1] for row in rows if len(row) > 1 and row[0].isdigit())
    else:
        # Read whole, since hard-wrapped text breaks its sentences across lines.
        yield "".join(lines)


def _json_strings(text: str) -> Iterator[str]:
    """A file named .json may hold one value, or one on each line."""
    decoder, place = json.JSONDecoder(), 0
    while place < len(text):
        if text[place].isspace():
            place += 1
        else:
            value, place = decoder.raw_decode(text, place)
            yield from _strings(value)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _strings(item)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield " ".join(value)  # the tokens or sentences of one text
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
