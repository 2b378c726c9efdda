"""Counts of what an export removed and wrote, for its card."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl


@dataclass
class Tally:
    """All counts are of relations, but for `documents`. `removed` is in the order of the steps."""

    removed: Counter[str] = field(default_factory=Counter)
    splits: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    documents: Counter[str] = field(default_factory=Counter)

    @property
    def written(self) -> int:
        return self.splits.total()

    @property
    def read(self) -> int:
        return self.written + self.removed.total()

    def keep(self, rows: pl.DataFrame, condition: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """The rows that meet the condition. The others are counted under `reason`."""
        kept = rows.filter(condition)
        self.removed[reason] += rows.height - kept.height
        return kept

    def add_written(self, rows: pl.DataFrame) -> None:
        for counts, column in (
            (self.splits, "split"),
            (self.types, "type"),
            (self.labels, "label"),
        ):
            counts.update(dict(rows[column].value_counts().iter_rows()))
