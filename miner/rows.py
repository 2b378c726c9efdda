"""Turn relations between token ranges into output rows, with offsets and text."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from miner import schema, senses
from miner.detector.lexicon import Anchors
from miner.text.segments import Segments, join_bytes
from miner.text.tokens import ATTACHED, LOWER, PUNCTUATION, Tokens

EXPLICIT, IMPLICIT, ENTREL = range(3)

_SCHEMA = pa.schema([pa.field("document", pa.int32()), *schema.RELATION_FIELDS])
_NEVER_FIRST = tuple(map(ord, ",;:.!?…)]}-–—•"))
_NEVER_LAST = tuple(map(ord, ",;:([{-–—"))
_OPEN, _CLOSE, _QUOTE = map(ord, '()"')
_END_OF_SPEECH = tuple(map(ord, ",?!"))


class Found(NamedTuple):
    """Relations as token ranges, in any order."""

    type: np.ndarray
    anchors: Anchors
    ranges: np.ndarray  # [relations, 4]: Arg1's start and end, then Arg2's
    sense: pa.Array
    predicted_connective: pa.Array | None  # None for written connectives
    confidence: np.ndarray
    argument_confidence: np.ndarray

    def take(self, rows: np.ndarray) -> "Found":
        kind, anchors, ranges, sense, predicted, *confidences = self
        return Found(
            *(kind[rows], anchors.take(rows), ranges[rows], sense.take(rows)),
            None if predicted is None else predicted.take(rows),
            *(confidence[rows] for confidence in confidences),
        )


def to_table(
    segments: Segments, is_coordinator: np.ndarray, found: list[Found], min_confidence: float
) -> pa.Table:
    """`document` and the relation fields, in order of text, then of place in the text."""
    table = pa.concat_tables(_unordered(segments, is_coordinator, part) for part in found)
    place = np.concatenate([part.anchors.start for part in found])
    order = np.argsort(place, kind="stable")
    confidence = table["confidence"].to_numpy().astype(np.float64)
    return table.take(order[confidence[order] >= min_confidence])


def _unordered(segments: Segments, is_coordinator: np.ndarray, found: Found) -> pa.Table:
    tokens, anchors, ranges = segments.tokens, found.anchors, found.ranges.astype(np.int64)
    sentence = segments.sentence[anchors.start]
    within_sentence = segments.sentence[ranges[:, 0]] == sentence
    _drop_speech_tags(tokens, anchors.second_end.astype(np.int64), ranges, within_sentence)
    connective = np.column_stack(anchors[1:])
    parts = connective.reshape(-1, 2)
    is_part = parts[:, 1] > parts[:, 0]
    part_groups = np.append(0, np.cumsum(is_part)[1::2])
    written, connective_spans = _texts_and_spans(tokens, parts[is_part], part_groups)

    holes = np.column_stack([connective, ranges[:, 2:]])
    arg1, arg1_spans = _texts_and_spans(
        tokens, *_pieces(tokens, is_coordinator, ranges[:, :2], holes)
    )
    arg2, arg2_spans = _texts_and_spans(
        tokens, *_pieces(tokens, is_coordinator, ranges[:, 2:], connective)
    )
    columns = [
        segments.document[sentence],
        pa.array(senses.RELATION_TYPES).take(found.type),
        written if found.predicted_connective is None else found.predicted_connective,
        *(arg1, arg2, connective_spans, arg1_spans, arg2_spans),
        found.sense,
        found.confidence.astype(np.float32),
        found.argument_confidence.astype(np.float32),
        within_sentence,
    ]
    return pa.table(columns, schema=_SCHEMA)


def _texts_and_spans(
    tokens: Tokens, pieces: np.ndarray, groups: np.ndarray
) -> tuple[pa.Array, pa.Array]:
    first, last = pieces[:, 0], pieces[:, 1] - 1
    texts = join_bytes(tokens.data, tokens.byte_start[first], tokens.byte_end[last], groups)
    spans = pa.StructArray.from_arrays([tokens.start[first], tokens.end[last]], ["start", "end"])
    return texts.cast(pa.string()), pa.ListArray.from_arrays(groups.astype(np.int32), spans)


@njit(cache=True)
def _drop_speech_tags(
    tokens: Tokens, anchors: np.ndarray, ranges: np.ndarray, within_sentence: np.ndarray
) -> None:
    """End a relation inside quoted speech where the speech does, before `," she said`."""
    initial, shape, gap = tokens.initial, tokens.shape, tokens.gap
    for row in np.flatnonzero(within_sentence):
        later = 0 if ranges[row, 1] > ranges[row, 3] else 2
        first, end = max(ranges[row, later], anchors[row]), ranges[row, later + 1]
        if later == 0:
            first = max(first, ranges[row, 3])
        close = quotes = 0
        for at in range(first, end):
            if initial[at] == _QUOTE:
                close, quotes = at, quotes + 1
        # With a second quote, the speech either began in the argument or goes on after the tag.
        if quotes != 1 or close < first + 2 or shape[close - 2] == PUNCTUATION:
            continue
        if gap[close] == ATTACHED and initial[close - 1] in _END_OF_SPEECH:
            ranges[row, later + 1] = close


@njit(cache=True)
def _pieces(
    tokens: Tokens, is_coordinator: np.ndarray, ranges: np.ndarray, holes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each row's holes (start, end, start, end, ...) out of its range, and tidy the rest."""
    pieces = np.empty((len(ranges) * (1 + holes.shape[1] // 2), 2), np.int64)
    groups = np.zeros(len(ranges) + 1, np.int64)
    count = 0
    for row in range(len(ranges)):
        at, stop = ranges[row]
        stranded = False
        while at < stop:
            end = resume = stop
            for hole in range(0, holes.shape[1], 2):
                hole_start, hole_end = holes[row, hole], holes[row, hole + 1]
                if hole_end > max(at, hole_start) and max(at, hole_start) < end:
                    end, resume = max(at, hole_start), hole_end
            first, last, words = _trimmed(tokens, at, end)
            # The `and` that joins a clause on is no part of it.
            is_first = count == groups[row]
            if words > 1 and is_first and is_coordinator[first] and tokens.shape[first] == LOWER:
                first, last, words = _trimmed(tokens, first + 1, last)
            if words:
                # Nor is the `And` that is left over in `And then he went`.
                count -= stranded
                stranded = words == 1 and is_coordinator[first] and count == groups[row]
                pieces[count] = first, last
                count += 1
            at = resume
        groups[row + 1] = count
    return pieces[:count], groups


@njit(cache=True)
def _trimmed(tokens: Tokens, first: int, end: int) -> tuple[int, int, int]:
    """A range without the punctuation that belongs to its neighbours, and its word count."""
    words = brackets = 0
    for at in range(first, end):
        words += tokens.shape[at] != PUNCTUATION
        brackets += (tokens.initial[at] == _OPEN) - (tokens.initial[at] == _CLOSE)
    if words == 0:
        return first, end, 0
    while tokens.shape[first] == PUNCTUATION:
        symbol = tokens.initial[first]
        closes_quote = tokens.gap[first] == ATTACHED and tokens.gap[first + 1] != ATTACHED
        if not (symbol in _NEVER_FIRST or closes_quote or symbol == _OPEN and brackets > 0):
            break
        brackets -= (symbol == _OPEN) - (symbol == _CLOSE)
        first += 1
    while (
        tokens.initial[end - 1] in _NEVER_LAST or tokens.initial[end - 1] == _CLOSE and brackets < 0
    ):
        brackets -= (tokens.initial[end - 1] == _OPEN) - (tokens.initial[end - 1] == _CLOSE)
        end -= 1
    return first, end, words
