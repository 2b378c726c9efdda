"""The groups of documents that the report compares."""

from dataclasses import dataclass

import polars as pl

from miner.errors import MinerError
from miner.mined import MinedRun, detached

MAX_GROUPS = 20
# A column such as a URL has a value for each document; only the largest stay in the running.
_MAX_CANDIDATES = 100_000


@dataclass(frozen=True)
class Grouping:
    """`values` are the largest by words, as text. All others form one last group."""

    title: str
    column: str
    values: list[str | None]
    names: list[str]  # for the page; the last is that of the others

    def group(self) -> pl.Expr:
        """Each document's place in `names`, as text."""
        places = [str(place) for place in range(len(self.values))]
        values = pl.Series(self.values, dtype=pl.String)
        return _as_text(self.column).replace_strict(values, places, default=str(len(places)))


def choose_grouping(mined: MinedRun, by: str | None) -> Grouping | None:
    """By a kept column, or else by input file if there are a few."""
    kept = mined.record.kept_columns
    if by is None:
        if not 1 < len(mined.record.inputs) <= MAX_GROUPS:
            return None
        title, column = "input file", "source"
    elif by in (*kept, *kept.values(), "source"):
        title, column = by, kept.get(by, by)
    else:
        raise MinerError(
            f"--by {by}: the run did not keep that column. "
            f"Choose from {', '.join(dict.fromkeys([*kept, 'source']))}, or mine with --keep {by}."
        )
    values = _largest_values(mined, column)
    folder = mined.input_folder if column == "source" else ""
    names = ["(missing)" if v is None else v.removeprefix(folder) or "(empty)" for v in values]
    return Grouping(title, column, values, [*names, "(others)"])


def _largest_values(mined: MinedRun, column: str) -> list[str | None]:
    sizes = pl.DataFrame(schema={"value": pl.String, "words": pl.Int64})
    for documents in mined.scan(column, of_documents=True):
        kind = documents.schema[column]
        if kind.is_nested() or kind in (pl.Binary, pl.Duration):
            raise MinerError(f"Column {column} holds {kind}. Pass --by a column of plain values.")
        sizes = detached(
            pl.concat([sizes, documents.select(_as_text(column).alias("value"), "words")])
            .group_by("value")
            .sum()
            .top_k(_MAX_CANDIDATES, by=["words", "value"])
        )
    return sizes.sort("words", "value", descending=True)["value"].head(MAX_GROUPS).to_list()


def _as_text(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String)
