"""Whole documents with their selected relations, for the formats that need the source text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from miner.export.options import ExportOptions
from miner.export.selection import select, with_split
from miner.export.tally import Tally
from miner.mined import MinedRun

Relation = dict[str, Any]  # a row of the mined output

_DOCUMENTS_A_BATCH = 200
# The relations that a format has no way to show, with the reason that the card gives.
_LEFT_OUT = {
    "text": (("explicit", "entrel"), "No predicted connective"),
    "text --tag": (("entrel",), "No connective"),
    "disrpt": (("entrel",), "EntRel, which DISRPT leaves out"),
}


@dataclass(frozen=True)
class Document:
    doc_id: str
    source: str
    row: int
    split: str
    text: str
    relations: list[Relation]


def read_documents(
    mined: MinedRun, options: ExportOptions, tally: Tally
) -> Iterator[list[Document]]:
    """Batches of the documents that were not skipped, those with no relation too."""
    for batch in mined.batches(with_text=True):
        relations = select(batch.relations, options, tally)
        if left_out := _LEFT_OUT.get(options.format + " --tag" * options.tag):
            types, reason = left_out
            relations = tally.keep(relations, ~pl.col("type").is_in(types), reason)
        tally.add_written(with_split(relations, options).with_columns(label="sense"))
        by_row = relations.group_by("source", "row").agg(relations=pl.struct(pl.all()))
        documents = (
            with_split(batch.documents.filter(pl.col("skipped").is_null()), options)
            .join(by_row, on=["source", "row"], how="left", maintain_order="left")
            .select("doc_id", "source", "row", "split", "text", pl.col("relations").fill_null([]))
            .with_columns(pl.col("source").str.strip_prefix(mined.input_folder))
        )
        tally.documents.update(documents["split"])
        for some in documents.iter_slices(_DOCUMENTS_A_BATCH):
            yield [Document(*row) for row in some.iter_rows()]
