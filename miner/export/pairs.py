"""Mined relations to clean, distinct and shuffled pairs, in bounded memory.

Pairs are dealt into bucket files by a hash of their text. Repeats then meet in one bucket, and
the buckets read in order are a fixed shuffle, whose first N pairs of a label are a fair sample.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pyarrow as pa

from miner.export.filters import keep_sound_pairs, with_second_connective
from miner.export.options import ExportOptions
from miner.export.overlap import EvaluationSets
from miner.export.selection import SPLITS, select, with_split
from miner.export.sentences import masked_text, with_sentences
from miner.export.tally import Tally
from miner.mined import MinedRun, connective_form, sense_at, stable_hash
from miner.text.language import Language

NO_CONNECTIVE = "[no-conn]"
PAIRS_A_BUCKET = 100_000
_MAX_BUCKETS = 200  # each is an open file, and macOS allows 256
_COLUMNS = ("doc_id", "split", "type", "connective", "sense", "confidence", "label")


def make_pairs(mined: MinedRun, options: ExportOptions, tally: Tally) -> Iterator[pl.DataFrame]:
    """Batches with `sentence1`, `sentence2`, the columns above and, for cloze, `text`."""
    excluded = EvaluationSets(options.exclude, options.min_words) if options.exclude else None
    candidates = (
        _candidates(batch.relations, options, excluded, mined.language, tally)
        for batch in mined.batches()
    )
    bucket_count = min(mined.record.counts.relations.total() // PAIRS_A_BUCKET + 1, _MAX_BUCKETS)
    with tempfile.TemporaryDirectory(prefix="miner-export-") as folder:
        buckets = _deal(candidates, Path(folder), bucket_count)
        _rewrite(buckets, lambda pairs: _distinct(pairs, tally))
        _limit_labels(buckets, options, tally)
        for bucket in buckets:
            pairs = pl.read_ipc_stream(bucket)
            tally.add_written(pairs)
            yield pairs


def _candidates(
    relations: pl.DataFrame,
    options: ExportOptions,
    excluded: EvaluationSets | None,
    language: Language,
    tally: Tally,
) -> pl.DataFrame:
    pairs = with_sentences(select(with_second_connective(relations), options, tally), language)
    pairs = pairs.with_columns(connective=connective_form(language))
    pairs = keep_sound_pairs(pairs, options, language, tally)
    if options.format == "cloze":
        pairs = pairs.with_columns(text=masked_text(pairs, language))
    if excluded is not None:
        overlap = excluded.overlap(pairs["sentence1"]) | excluded.overlap(pairs["sentence2"])
        pairs = tally.keep(pairs, ~overlap, "Overlaps an evaluation set")
    key = pairs["key1"] + " " + pairs["key2"]
    return (
        with_split(pairs, options)
        .with_columns(label=_label(options.label), hash=stable_hash(key))
        .select(*_COLUMNS, "hash", pl.col("^(sentence1|sentence2|text)$"))
    )


def _label(kind: str) -> pl.Expr:
    if kind == "connective":
        return pl.col("connective").replace("", NO_CONNECTIVE)
    return sense_at(int(kind.removeprefix("sense")))


def _deal(batches: Iterable[pl.DataFrame], folder: Path, count: int) -> list[Path]:
    """Write each pair to the bucket for its range of hashes. Returns those used, in order."""
    writers: dict[Path, pa.ipc.RecordBatchStreamWriter] = {}
    bucket = (pl.col("hash") // 2**32) * count // 2**32
    with ExitStack() as stack:
        for batch in batches:
            for (number,), pairs in batch.group_by(bucket.alias("bucket")):
                path, table = folder / f"{number:03}.arrows", pairs.to_arrow()
                if path not in writers:
                    file = stack.enter_context(path.open("wb"))
                    writers[path] = stack.enter_context(pa.ipc.new_stream(file, table.schema))
                writers[path].write(table)
    return sorted(writers)


def _rewrite(buckets: list[Path], change: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
    for bucket in buckets:
        change(pl.read_ipc_stream(bucket)).write_ipc_stream(bucket)


def _distinct(pairs: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    # The training copy wins, so a model trained before the corpus grew has seen no test pair.
    pairs = pairs.sort(
        "hash",
        pl.col("split").cast(pl.Enum(SPLITS)),
        pl.col("type") != "explicit",
        -pl.col("confidence"),
        "doc_id",
        "connective",
        "sentence1",
        "sentence2",
    )
    return tally.keep(pairs, pl.col("hash").is_first_distinct(), "Repeated")


def _limit_labels(buckets: list[Path], options: ExportOptions, tally: Tally) -> None:
    label, split = pl.col("label"), pl.col("split")
    if (least := options.min_per_label) > 1:
        quotas = {key: n if n >= least else 0 for key, n in _count(buckets, label).items()}
        _take(buckets, label, quotas, tally, f"A label with under {least:,} pairs")
    if most := options.max_per_label:
        quotas = dict.fromkeys(_count(buckets, label), most)
        _take(buckets, label, quotas, tally, f"Over {most:,} pairs of a label")
    if options.balance:
        group = split + " " + label
        counts = _count(buckets, group)
        rarest: dict[str, int] = {}
        for key, n in counts.most_common():
            rarest[key.partition(" ")[0]] = n
        quotas = {key: rarest[key.partition(" ")[0]] for key in counts}
        _take(buckets, group, quotas, tally, "Balancing the labels")


def _count(buckets: list[Path], group: pl.Expr) -> Counter[str]:
    counts: Counter[str] = Counter()
    for bucket in buckets:
        counts.update(dict(pl.read_ipc_stream(bucket).group_by(group).len().iter_rows()))
    return counts


def _take(
    buckets: list[Path], group: pl.Expr, quotas: dict[str, int], tally: Tally, reason: str
) -> None:
    """Keep the first pairs of each group, up to its quota."""
    if not quotas:  # an earlier step left no pair
        return
    left = Counter(quotas)

    def take(pairs: pl.DataFrame) -> pl.DataFrame:
        quota = group.replace_strict(dict(left), return_dtype=pl.Int64)
        pairs = tally.keep(pairs, pl.int_range(pl.len()).over(group) < quota, reason)
        left.subtract(dict(pairs.group_by(group).len().iter_rows()))
        return pairs

    _rewrite(buckets, take)
