"""Relations per thousand words, with intervals that treat documents as the sample."""

import numpy as np
import polars as pl
from scipy import special

from miner.mined import sense_at

ALL = ""  # in `type` or `sense`: every one together; in `group`: the whole corpus
CELL = ["group", "type", "level", "sense"]
_TAIL = 0.025


def document_sums(documents: pl.DataFrame) -> pl.DataFrame:
    """Per `group`, the sums over documents that `rates` needs. Batches' sums add up."""
    words = pl.col("words").cast(pl.Float64)
    return documents.group_by("group").agg(
        documents=pl.len().cast(pl.Int64), words=pl.col("words").sum(), words2=(words**2).sum()
    )


def relation_sums(documents: pl.DataFrame, relations: pl.DataFrame) -> pl.DataFrame:
    """The same per CELL. Level 0 is all senses together. A document may be in several groups."""
    origin = ["source", "row"]
    finest = relations.group_by(*origin, "type", "sense").len()
    counts = pl.concat(
        finest.group_by(*origin, type=kind, level=pl.lit(level), sense=sense_at(level)).agg(
            count=pl.col("len").sum().cast(pl.Int64)
        )
        for kind in (pl.lit(ALL), pl.col("type"))
        for level in range(4)
    )
    count = pl.col("count").cast(pl.Float64)
    return (
        counts.join(documents.select(*origin, "group", "words"), on=origin)
        .group_by(CELL)
        .agg(
            count=pl.col("count").sum(),
            count2=(count**2).sum(),
            count_words=(count * pl.col("words")).sum(),
        )
    )


def rates(groups: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """CELL with `count`, `rate`, and the `low` and `high` ends of a 95% interval.

    Relations cluster in documents, so a Poisson interval would be too narrow. The variance is
    that of a ratio estimator over documents. Its ratio to the Poisson variance shrinks the count
    to an effective one, which gets the exact Poisson interval, as Korn and Graubard do for
    proportions. One document gives no interval.
    """
    table = (
        groups.filter(pl.col("words") > 0)
        .join(cells.select(CELL[1:]).unique(), how="cross")
        .join(cells, on=CELL, how="left")
        .fill_null(0)
        .sort(CELL)
    )
    count, words, n = (table[name].to_numpy() for name in ("count", "words", "documents"))
    rate = count / words
    residuals = (
        table["count2"].to_numpy()
        - 2 * rate * table["count_words"].to_numpy()
        + rate**2 * table["words2"].to_numpy()
    )
    freedom = np.where(n > 1, n - 1, np.nan)
    few_documents = (special.stdtrit(freedom, _TAIL) / special.ndtri(_TAIL)) ** 2
    design_effect = np.maximum(residuals * n / freedom / np.maximum(count, 1) * few_documents, 1)
    effective, scale = count / design_effect, 1000 * design_effect / words
    low = np.where(count > 0, special.gammaincinv(effective, _TAIL), 0) * scale
    high = special.gammaincinv(effective + 1, 1 - _TAIL) * scale
    return table.select(*CELL, "count").with_columns(
        rate=1000 * rate, low=pl.Series(low).fill_nan(None), high=pl.Series(high).fill_nan(None)
    )
