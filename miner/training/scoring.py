"""Score mined relations against a labelled corpus. docs/accuracy.md defines the measures."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from miner.annotator import Annotator
from miner.detector.arguments import DICE_FOR_RIGHT
from miner.senses import at_level
from miner.training.corpus import Document, Relation, Spans

_HIGH_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Verdict:
    """How one mined row compares with the gold."""

    type: str
    confidence: float
    argument_confidence: float
    found: bool  # explicit: the connective's exact spans; otherwise: both arguments
    sense: bool  # found, and with a gold level-2 sense
    arguments: bool  # found, and with both arguments right


def evaluate(annotator: Annotator, documents: list[Document]) -> dict[str, float]:
    """Mine the documents' raw text, and score the rows."""
    relations = annotator.annotate([document.text for document in documents])
    return summarise(documents, judge(documents, relations))


def format_scores(scores: dict[str, float]) -> str:
    return "\n".join(f"{name:<28}{value:6.1f}" for name, value in scores.items())


def judge(documents: list[Document], relations: pa.Table) -> list[Verdict]:
    """One verdict per row; `row` indexes `documents`. A gold relation is credited once."""
    unclaimed = [list(document.relations) for document in documents]
    verdicts = []
    for row in relations.to_pylist():
        text, gold = documents[row["row"]].text, unclaimed[row["row"]]
        matches = [relation for relation in gold if _is_found(text, row, relation)]
        senses = {at_level(sense, 2) for relation in matches for sense in relation.senses}
        verdicts.append(
            Verdict(
                row["type"],
                row["confidence"],
                row["argument_confidence"],
                bool(matches),
                at_level(row["sense"], 2) in senses,
                any(_has_arguments(text, row, relation) for relation in matches),
            )
        )
        for relation in matches:
            gold.remove(relation)
    return verdicts


def _is_found(text: str, row: dict[str, Any], gold: Relation) -> bool:
    if row["type"] != gold.type:
        return False
    if gold.type == "explicit":
        return _spans(row["connective_spans"]) == gold.connective_spans
    return _has_arguments(text, row, gold)


def _has_arguments(text: str, row: dict[str, Any], gold: Relation) -> bool:
    pairs = (_spans(row["arg1_spans"]), gold.arg1), (_spans(row["arg2_spans"]), gold.arg2)
    return all(dice(text, mined, right) >= DICE_FOR_RIGHT for mined, right in pairs)


def _spans(structs: list[dict[str, int]]) -> Spans:
    return tuple((span["start"], span["end"]) for span in structs)


def dice(text: str, one: Spans, other: Spans) -> float:
    """The overlap of two sets of spans, counted in letters and digits."""
    if not one or not other or one[-1][1] <= other[0][0] or other[-1][1] <= one[0][0]:
        return 0.0
    first, second = (
        {at for start, end in spans for at in range(start, end) if text[at].isalnum()}
        for spans in (one, other)
    )
    return 2 * len(first & second) / max(len(first) + len(second), 1)


def summarise(documents: list[Document], verdicts: list[Verdict]) -> dict[str, float]:
    """The measures, in percent."""
    scores: dict[str, float] = {}
    explicit = [verdict for verdict in verdicts if verdict.type == "explicit"]
    gold_explicit = gold_count(documents, "explicit")
    found = sum(verdict.found for verdict in explicit)
    scores |= f1_scores("connective", found, len(explicit), gold_explicit)
    scores["sense_accuracy"] = percent(sum(verdict.sense for verdict in explicit), found)
    scores["arguments_right"] = percent(sum(verdict.arguments for verdict in explicit), found)
    for kind in ("implicit", "entrel"):
        if rows := [verdict for verdict in verdicts if verdict.type == kind]:
            right = sum(verdict.sense for verdict in rows)
            scores |= f1_scores(kind, right, len(rows), gold_count(documents, kind))
    sure = [verdict for verdict in verdicts if verdict.confidence >= _HIGH_CONFIDENCE]
    scores["confident_precision"] = percent(sum(verdict.sense for verdict in sure), len(sure))
    covered = sum(verdict.sense for verdict in sure if verdict.type == "explicit")
    scores["confident_explicit_recall"] = percent(covered, gold_explicit)
    return scores


def gold_count(documents: list[Document], kind: str) -> int:
    """A connective that carries two relations counts once."""
    return len(
        {
            (index, relation.connective_spans or (relation.arg1, relation.arg2))
            for index, document in enumerate(documents)
            for relation in document.relations
            if relation.type == kind
        }
    )


def f1_scores(name: str, right: int, mined: int, gold: int) -> dict[str, float]:
    return {
        f"{name}_precision": percent(right, mined),
        f"{name}_recall": percent(right, gold),
        f"{name}_f1": percent(2 * right, mined + gold),
    }


def percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0.0
