"""Which relations an export takes, and the split that each document goes to."""

import posixpath

import polars as pl

from miner import senses
from miner.errors import MinerError
from miner.export.options import ExportOptions
from miner.export.tally import Tally
from miner.mined import MinedRun, stable_hash

SPLITS = ("train", "validation", "test")


def check_senses(mined: MinedRun, wanted: tuple[str, ...]) -> None:
    """A mistyped sense must not quietly leave a class out."""
    if not wanted:
        return
    known = {sense for part in mined.scan("sense") for sense in part["sense"].unique()}
    # A small run may lack some of PDTB-3's senses, but a model with its own gives no others.
    if known <= (inventory := {*senses.PDTB3, senses.ENTREL}):
        known = inventory
    table = pl.DataFrame({"sense": sorted(known)})
    for sense in wanted:
        if table.filter(_is_under(sense)).is_empty():
            choices = sorted({senses.at_level(each, 2) for each in known})
            raise MinerError(
                f"There is no sense {sense!r}. Give it from its first level: {', '.join(choices)}."
            )


def select(relations: pl.DataFrame, options: ExportOptions, tally: Tally) -> pl.DataFrame:
    if options.type:
        relations = tally.keep(relations, pl.col("type").is_in(options.type), "Another type")
    if options.sense:
        wanted = pl.any_horizontal(_is_under(sense) for sense in options.sense)
        relations = tally.keep(relations, wanted, "Another sense")
    for column, least, reason in (
        ("confidence", options.min_confidence, "Low confidence"),
        ("argument_confidence", options.min_argument_confidence, "Low argument confidence"),
    ):
        if least:
            relations = tally.keep(relations, pl.col(column) >= least, reason)
    return relations


def with_split(rows: pl.DataFrame, options: ExportOptions) -> pl.DataFrame:
    """Add `split`, which depends on the published `doc_id` and the two shares alone.

    Test and validation take opposite ends of the hash's range, so that resizing one leaves the
    other as it was.
    """
    rows = _without_folders_in_ids(rows)
    ids = rows["doc_id"].unique()
    place = pl.col("doc_id").replace_strict(ids, stable_hash(ids), return_dtype=pl.UInt64) / 2.0**64
    return rows.with_columns(
        split=pl.when(place < options.test)
        .then(pl.lit("test"))
        .when(place >= 1 - options.validation)
        .then(pl.lit("validation"))
        .otherwise(pl.lit("train"))
    )


def _without_folders_in_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """An id that was made from a file's path would publish that path. A hash stands in for it."""
    sources = rows["source"].unique()
    folders = stable_hash(sources.str.replace("[^/]*$", ""))
    names = [
        f"{folder:016x}/{posixpath.basename(source)}"
        for folder, source in zip(folders, sources, strict=True)
    ]
    row = pl.format("#{}", "row")
    name = pl.col("source").replace_strict(sources, names, return_dtype=pl.String)
    is_made = pl.col("doc_id") == pl.col("source") + row
    return rows.with_columns(doc_id=pl.when(is_made).then(name + row).otherwise("doc_id"))


def _is_under(sense: str) -> pl.Expr:
    return (pl.col("sense").str.to_lowercase() + ".").str.starts_with(sense.lower() + ".")
