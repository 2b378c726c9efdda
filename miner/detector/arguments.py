"""Choose a relation's arguments from spans between clause boundaries: Arg2 first, then Arg1.

An argument is a token range. The connective, and Arg2 where Arg1 surrounds it, are cut out of
the range when rows are written.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector import word_classes as wc
from miner.detector.features import Window, between
from miner.detector.forest import Features, Forest, sigmoid
from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses, to_byte

_SURE_CUT = to_byte(np.array(1.5))
_SENTENCES_BACK = 3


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
    for back in range(1, _SENTENCES_BACK + 1):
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


def anchor_features(clauses: Clauses, anchors: Anchors, kind: np.ndarray) -> Features:
    tagged, start = clauses.tagged, anchors.start
    window = Window(clauses, start)
    return Features(
        numbers={
            "position": start - window.first,
            "clause_here": clauses.score[start],
            "finite_behind": between(tagged.finite_total, window.first, start),
            "verbs_behind": between(tagged.verb_total, window.first, start),
            "finite_after": tagged.finite_after[start],
        },
        categories={
            "connective": kind,
            "class": tagged.word_class[start],
            "class_-1": window.word_class(start - 1),
            "class_+1": window.word_class(np.maximum(anchors.end, start + 1)),
            "next_verb": tagged.next_verb_class[start],
        },
    )


def _first_verb(clauses: Clauses, options: Options) -> np.ndarray:
    """The class of a range's first verb, or of the next one after it."""
    own = clauses.tagged.word_class[options.start]
    return np.where(wc.VERB[own], own, clauses.tagged.next_verb_class[options.start])


def range_features(clauses: Clauses, options: Options) -> Features:
    tagged, start, end = clauses.tagged, options.start, options.end
    window = Window(clauses, start)
    second, last = (
        clauses.cuts[clauses.cut_total[start + 1]],
        clauses.cuts[clauses.cut_total[end] - 1],
    )
    return Features(
        numbers={
            "tokens": end - start,
            "tokens_before": start - window.first,
            "tokens_after": window.stop - end,
            "start_score": clauses.score[start],
            "end_score": clauses.score[end],
            "sure_cuts_inside": between(clauses.sure_total, start + 1, end),
            "verbs": between(tagged.verb_total, start, end),
            "finite": between(tagged.finite_total, start, end),
            "finite_before": between(tagged.finite_total, window.first, start),
            "finite_left": between(tagged.finite_total, end, window.stop),
            "from_last_cut": end - last,
            "last_cut_score": clauses.score[last],
            "next_cut_score": clauses.score[second],
            "breaks": between(tagged.break_total, start, end - 1),
            "end_to_finite": window.read(tagged.finite_after, end, 255),
        },
        categories={
            "layout": options.layout,
            "first_class": tagged.word_class[start],
            "first_word": tagged.rank[start],
            "first_verb": _first_verb(clauses, options),
            "class_before": window.word_class(start - 1),
            "second_clause": window.word_class(second),
            "last_class": tagged.word_class[end - 1],
            "class_after": window.word_class(end),
            "word_after": window.word(end),
            "second_class_after": window.word_class(end + 1),
        },
    )


def arg2_features(
    clauses: Clauses, anchors: Anchors, shared: Features, options: Options
) -> Features:
    """`shared` holds the anchors' own features."""
    start, verbs = anchors.start[options.owner], clauses.tagged.verb_total
    relative = {
        "lead": start - options.start,
        "lead_verbs": between(verbs, options.start, start),
        "to_second_part": 128 + anchors.second_start[options.owner] - options.end,
    }
    return shared.take(options.owner) | range_features(clauses, options) | Features(relative)


def arg1_features(clauses: Clauses, arg2: Options, shared: Features, options: Options) -> Features:
    """`shared` holds the anchors' own features, and `arg2` the choices that `options` are for."""
    segments, total = clauses.tagged.segments, clauses.tagged.finite_total
    window = Window(clauses, arg2.start)
    given = Features(
        numbers={
            "arg2_position": arg2.start - window.first,
            "arg2_tokens": arg2.end - arg2.start,
            "arg2_tokens_after": window.stop - arg2.end,
            "arg2_finite": between(total, arg2.start, arg2.end),
            "arg2_finite_after": between(total, arg2.end, window.stop),
        },
        categories={"arg2_followed_by": window.word_class(arg2.end)},
    )
    paragraph = segments.paragraph[segments.sentence[options.start]]
    tagged, words, start2 = clauses.tagged, segments.tokens.word, arg2.start[options.owner]
    opening2 = np.minimum(
        start2 + wc.COORDINATOR[tagged.word_class[start2]], arg2.end[options.owner] - 1
    )
    relative = {
        "paragraphs_back": segments.paragraph[window.sentence][options.owner] - paragraph,
        "gap": start2 - options.end,
        "same_first_verb": _first_verb(clauses, options)
        == _first_verb(clauses, arg2)[options.owner],
        "same_opening": tagged.word_class[options.start] == tagged.word_class[opening2],
        "same_first_word": words[options.start] == words[opening2],
        "length_ratio": 32
        * (options.end - options.start)
        // (arg2.end - arg2.start)[options.owner],
        "cut_against_arg2": 128
        + (clauses.score[options.start] // 2).astype(int)
        - clauses.score[start2] // 2,
    }
    context = (shared.take(arg2.owner) | given).take(options.owner)
    return context | range_features(clauses, options) | Features(relative)


@njit(cache=True)
def best_per_owner(owner: np.ndarray, score: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """The rows of each owner's `count` highest scores, and their ranks from 0."""
    rank = np.zeros(len(owner), np.int64)
    for row in range(len(owner)):
        rival = row + 1
        while rival < len(owner) and owner[rival] == owner[row]:
            rank[row if score[rival] > score[row] else rival] += 1
            rival += 1
    rows = np.flatnonzero(rank < count)
    return rows, rank[rows]


class ArgumentModel(NamedTuple):
    arg2: Forest
    arg1: Forest

    def choose(
        self, clauses: Clauses, anchors: Anchors, kind: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` choices per anchor, best first.

        Returns their ranges [anchors, count, 4], as Arg1's start and end and then Arg2's, and
        the probabilities that they are right [anchors, count], 0 where there is no choice.
        """
        shared = anchor_features(clauses, anchors, kind)
        arg2 = arg2_options(clauses, anchors)
        arg2_right = sigmoid(self.arg2.logits(arg2_features(clauses, anchors, shared, arg2)))
        rows, _ = best_per_owner(arg2.owner, arg2_right, min(count, 2))
        arg2, arg2_right = arg2.take(rows), arg2_right[rows]

        arg1 = arg1_options(clauses, anchors.take(arg2.owner), arg2)
        arg1_right = sigmoid(self.arg1.logits(arg1_features(clauses, arg2, shared, arg1)))
        arg2, both_right = arg2.take(arg1.owner), arg1_right * arg2_right[arg1.owner]
        rows, rank = best_per_owner(arg2.owner, both_right, count)

        ranges = np.zeros((len(kind), count, 4), np.int32)
        probability = np.zeros((len(kind), count), np.float32)
        edges = arg1.start, arg1.end, arg2.start, arg2.end
        ranges[arg2.owner[rows], rank] = np.column_stack([edge[rows] for edge in edges])
        probability[arg2.owner[rows], rank] = np.maximum(both_right[rows], 1e-6)
        return ranges, probability
