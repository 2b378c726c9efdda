"""The spans between clause boundaries that could be a relation's arguments.

An argument is a token range. The connective, and Arg2 where Arg1 surrounds it, are cut out of
the range when rows are written.
"""

from typing import NamedTuple

import numpy as np

from miner.detector.cuts import SENTENCES_BACK
from miner.detector.features import Window, between
from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses, to_byte

_SURE_CUT = to_byte(np.array(1.5))


class Options(NamedTuple):
    """Token ranges, grouped by the ascending row that they are options for."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray
    layout: np.ndarray  # which way of building a range gave it

    def take(self, rows: np.ndarray) -> "Options":
        return Options(*(column[rows] for column in self))


def arg2_options(clauses: Clauses, anchors: Anchors) -> Options:
    window, cuts = Window(clauses, anchors.start), clauses.cuts
    here = clauses.cut_total[anchors.start]
    # An adverb may stand inside its clause; a word that opens a clause also opens Arg2.
    inside = (clauses.score[anchors.start] < _SURE_CUT) & (anchors.entry >= 0)
    earlier = [np.where(inside, _cut(cuts, here - back), -1) for back in (1, 2)]
    starts = [
        anchors.start,
        *earlier,
        np.where(earlier[1] > window.first, window.first, -1),
        np.where(anchors.second_start > anchors.end, anchors.second_start, -1),
    ]
    after = clauses.cut_total[np.maximum(anchors.end, anchors.start + 1)]
    ends = [_inside(_cut(cuts, after + ahead), window) for ahead in range(4)] + [window.stop]
    options = _options([(np.where(s >= window.first, s, -1), e) for s in starts for e in ends])
    return options.take(_own_words(clauses, anchors.take(options.owner), options) > 0)


def arg1_options(clauses: Clauses, anchors: Anchors, arg2: Options) -> Options:
    """One anchor per row of `arg2`."""
    window, cuts, segments = Window(clauses, arg2.start), clauses.cuts, clauses.tagged.segments
    behind, ahead = clauses.cut_total[arg2.start], clauses.cut_total[arg2.end + 1]
    earlier = [_inside(_cut(cuts, behind - back), window) for back in range(1, 5)]
    later = [_inside(_cut(cuts, ahead + step), window) for step in range(3)]
    is_embedded = (arg2.start > window.first) & (arg2.end < window.stop)
    ranges = [
        *((start, arg2.start) for start in [*earlier, window.first]),
        *((start, earlier[0]) for start in (earlier[1], window.first)),
        *((arg2.end, end) for end in [*later, window.stop]),
        (np.where(is_embedded, window.first, -1), window.stop),
    ]
    for back in range(1, SENTENCES_BACK + 1):
        sentence = np.maximum(window.sentence - back, 0)
        reachable = (window.sentence >= back) & (anchors.entry >= 0)
        reachable &= segments.document[sentence] == segments.document[window.sentence]
        start = np.where(reachable, segments.sentence_starts[sentence], -1)
        ranges.append((start, segments.sentence_starts[sentence + 1]))
    options = _options(ranges)
    anchors, arg2 = anchors.take(options.owner), arg2.take(options.owner)
    surrounds = (options.start < arg2.start) & (options.end > arg2.end)
    words = _own_words(clauses, anchors, options) - surrounds * _own_words(clauses, anchors, arg2)
    return options.take(words > 0)


def _cut(cuts: np.ndarray, index: np.ndarray) -> np.ndarray:
    return np.where((index >= 0) & (index < len(cuts)), cuts.take(index, mode="clip"), -1)


def _inside(tokens: np.ndarray, window: Window) -> np.ndarray:
    return np.where((tokens > window.first) & (tokens < window.stop), tokens, -1)


def _options(ranges: list[tuple[np.ndarray, np.ndarray]]) -> Options:
    """Flatten one range per layout and row. A start or end of -1 means that there is none."""
    starts, ends = (np.array(column, np.int32).T for column in zip(*ranges, strict=True))
    owner, layout = np.nonzero((starts >= 0) & (ends > starts))
    return Options(owner, starts[owner, layout], ends[owner, layout], layout.astype(np.uint8))


def _own_words(clauses: Clauses, anchors: Anchors, ranges: Options) -> np.ndarray:
    """The words of each range that are not the connective's."""
    total = clauses.tagged.word_total
    words = between(total, ranges.start, ranges.end)
    for part in (anchors.start, anchors.end), (anchors.second_start, anchors.second_end):
        words -= between(total, *(edge.clip(ranges.start, ranges.end) for edge in part))
    return words
