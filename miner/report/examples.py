"""A fixed random sample of relations, laid out for reading."""

from typing import Any

import polars as pl

from miner.mined import stable_hash

# Beside the plain sample, so that a rare use of a connective has something to show.
_PER_CELL = 2
# Where a suffix counts as its whole word, new connectives never stop coming.
_MAX_BY_CELL = 5_000
_MAX_PIECE = 400
# A gap this short between two spans holds spaces and punctuation, and no word worth an ellipsis.
_SHORT_GAP = 3
_ROLES = {"arg1": "arg1_spans", "arg2": "arg2_spans", "connective": "connective_spans"}


def sample(so_far: pl.DataFrame | None, relations: pl.DataFrame, size: int) -> pl.DataFrame:
    """The `size` relations of lowest hash, and the lowest few of each type, sense and `form`."""
    identity = pl.concat_str("doc_id", "form", "sense", "arg2", separator="\n")
    rows = relations.with_columns(hash=stable_hash(relations.select(identity).to_series()))
    if so_far is not None:
        rows = pl.concat([so_far, rows])
    place = pl.int_range(pl.len())
    leads_cell = place.over("type", "sense", "form") < _PER_CELL
    return rows.sort("hash", "source", "row").filter(
        (place < size) | leads_cell & (leads_cell.cum_sum() <= _MAX_BY_CELL)
    )


def lay_out(relation: dict[str, Any], input_folder: str) -> dict[str, Any]:
    """An example for the page. Its `pieces` are [role, text] in the order of the document."""
    placed = []
    for role, column in _ROLES.items():
        at = 0
        for span in relation[column]:
            length = span["end"] - span["start"]
            placed.append((span["start"], span["end"], role, relation[role][at : at + length]))
            at += length + 1
    if relation["type"] == "implicit":
        start = relation["arg2_spans"][0]["start"]
        placed.append((start, start, "predicted", relation["connective"]))

    pieces, previous_end = [], None
    for start, end, role, text in sorted(placed):
        if previous_end is not None and (
            start > previous_end or "predicted" in (role, pieces[-1][0])
        ):
            pieces.append(["gap", " … " if start - previous_end > _SHORT_GAP else " "])
        pieces.append([role, _shortened(" ".join(text.split()))])
        previous_end = end
    return {
        **{name: relation[name] for name in ("type", "sense", "form", "group")},
        # Reports get passed around, and a default id is a full path.
        "doc_id": _shortened(relation["doc_id"].removeprefix(input_folder)),
        "confidence": round(relation["confidence"], 3),
        "pieces": pieces,
    }


def _shortened(text: str) -> str:
    half = _MAX_PIECE // 2
    return text if len(text) <= _MAX_PIECE else f"{text[:half]} […] {text[-half:]}"
