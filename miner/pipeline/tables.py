"""From a unit's documents to batches for the stages, and from their results to output tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.batches import cut_batches
from miner.pipeline.counts import Counts
from miner.pipeline.documents import Documents
from miner.pipeline.tasks import Task
from miner.schema import DOCUMENTS, RELATION_FIELDS, RELATIONS

if TYPE_CHECKING:
    from miner.stages import Mined


@dataclass
class Roster:
    """A unit's documents without their texts. `skipped` holds the pipeline's own reasons."""

    labels: pa.Table
    skipped: pa.StringArray
    counts: Counts


def prepare(documents: Documents, task: Task) -> tuple[Roster, list[pa.LargeStringArray]]:
    """Withhold the texts that the task leaves out, and cut the rest into at least one batch."""
    texts, counts = documents.texts, documents.counts
    positions = np.arange(len(texts))
    crashed = withheld = np.isin(positions, task.crashed)
    if task.only is not None:
        withheld = (positions < task.only.start) | (positions >= task.only.stop)
    if withheld.any():
        texts = pc.if_else(withheld, None, texts)
    if task.excerpt is not None:
        texts = pa.array([_middle(text, task.excerpt) for text in texts.to_pylist()], texts.type)

    skipped = pa.array(["malformed", "crashed"]).take(
        pa.array(crashed.astype(np.int8), mask=~(crashed | documents.malformed))
    )
    culprits = documents.labels.filter(crashed).select(["source", "row"]).to_pylist()
    counts.crashed = [f"{culprit['source']}, row {culprit['row']}" for culprit in culprits]
    counts.text_bytes = pc.sum(pc.binary_length(texts), min_count=0).as_py()
    return Roster(documents.labels, skipped, counts), list(cut_batches(texts).values())


def assemble(roster: Roster, batches: Sequence["Mined"]) -> tuple[pa.Table, pa.Table, Counts]:
    """The unit's relations, its documents and its counts."""
    firsts = np.cumsum([0, *(len(mined.words) for mined in batches)])
    owners = [m.relations["document"].to_numpy() + f for m, f in zip(batches, firsts, strict=False)]
    found = pa.concat_tables(mined.relations for mined in batches)
    words = np.concatenate([mined.words for mined in batches])
    skipped = pc.coalesce(roster.skipped, pa.concat_arrays([mined.skipped for mined in batches]))

    relations = _labelled(
        roster.labels.take(np.concatenate(owners)),
        {field.name: found[field.name] for field in RELATION_FIELDS},
        RELATIONS,
    )
    documents = _labelled(roster.labels, {"words": pa.array(words), "skipped": skipped}, DOCUMENTS)
    counts = replace(
        roster.counts,
        documents=len(documents),
        mined=skipped.null_count,
        words=int(words.sum()),
        skipped=_tally(skipped.drop_null()),
        relations=_tally(found["type"]),
    )
    return relations, documents, counts


def _labelled(labels: pa.Table, columns: dict[str, pa.Array], schema: pa.Schema) -> pa.Table:
    """The columns of `schema`, then the kept ones."""
    kept = [field for field in labels.schema if field.name not in schema.names]
    columns = columns | dict(zip(labels.column_names, labels.columns, strict=True))
    return pa.table(columns, pa.schema([*schema, *kept], schema.metadata))


def _tally(values: pa.Array) -> Counter[str]:
    return Counter({pair["values"]: pair["counts"] for pair in pc.value_counts(values).to_pylist()})


def _middle(text: str | None, length: int) -> str | None:
    """The opening of a long document is seldom typical of it."""
    if text is None:
        return None
    start = max(len(text) - length, 0) // 2
    return text[start : start + length]
