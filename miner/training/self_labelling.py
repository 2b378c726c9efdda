"""Have a model label raw text, for the trees to learn from. The labels are model-labelled."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from miner.annotator import Annotator
from miner.training.corpus import Document, Relation, Spans


def label_passages(passages: Sequence[str], annotator: Annotator) -> list[Document]:
    """The passages with their explicit relations, less those that the annotator skips.

    An annotator with a minimum confidence would teach that its doubtful connectives are none.
    """
    relations, texts = annotator.annotate_with_documents(passages)
    documents = as_documents(passages, relations)
    skipped = texts["skipped"].to_pylist()
    return [document for document, reason in zip(documents, skipped, strict=True) if not reason]


def as_documents(passages: Sequence[str], relations: pa.Table) -> list[Document]:
    """The `row` of each mined relation is its passage's position."""
    documents = [Document(f"passage {at}", text) for at, text in enumerate(passages)]
    for row in relations.to_pylist():
        if row["type"] == "explicit":
            spans = (_spans(row[f"{part}_spans"]) for part in ("connective", "arg1", "arg2"))
            relation = Relation("explicit", (row["sense"],), row["connective"], *spans)
            documents[row["row"]].relations.append(relation)
    return documents


def _spans(structs: list[dict[str, Any]]) -> Spans:
    return tuple((span["start"], span["end"]) for span in structs)
