"""What the trees see of a possible argument. Training and mining both build it here."""

import numpy as np
from numba import njit

from miner.detector import word_classes as wc
from miner.detector.argument_options import Options
from miner.detector.features import Window, between
from miner.detector.forest import Features
from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses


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


def _share_features(clauses: Clauses, options: Options) -> Features:
    """A range's length against its rivals' and its parts'.

    A range can be right without being exact, and these tell how much a wrong edge would cost.
    """
    start, end, letters = options.start, options.end, clauses.tagged.letter_total
    window, sure, passed = Window(clauses, start), clauses.sure_cuts, clauses.sure_total
    own = between(letters, start, end) + 1

    def share_of(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return 64 * own // (between(letters, first, stop) + 1)

    def share_in(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return 64 * between(letters, first, stop) // own

    earlier, later = (sure.take(at, mode="clip") for at in (passed[start] - 1, passed[end + 1]))
    return Features(
        {
            "of_sentence": share_of(window.first, window.stop),
            "of_rest": share_of(start, window.stop),
            "of_lead": share_of(window.first, end),
            "with_clause_before": share_of(np.maximum(earlier, window.first), end),
            "with_clause_after": share_of(start, np.minimum(later, window.stop)),
            "first_clause": share_in(start, np.minimum(sure[passed[start + 1]], end)),
            "last_clause": share_in(np.maximum(sure[passed[end] - 1], start), end),
        }
    )


def _seam_features(clauses: Clauses, options: Options) -> Features:
    """The likeliest clause boundary inside a range, where it would fall apart."""
    tagged, start, end = clauses.tagged, options.start, options.end
    seam = highest_inside(clauses.score, start, end)

    def at_seam(values: np.ndarray, offset: int = 0, absent: int = wc.OUTSIDE) -> np.ndarray:
        return np.where(seam > start, values[seam + offset], np.uint8(absent))

    return Features(
        numbers={
            "seam_score": at_seam(clauses.score, absent=0),
            "commas": between(tagged.comma_total, start, end - 1),
        },
        categories={
            "seam_class": at_seam(tagged.word_class),
            "seam_word": at_seam(tagged.rank, absent=255),
            "class_before_seam": at_seam(tagged.word_class, -1),
            "verb_after_seam": at_seam(tagged.next_verb_class, -1),
        },
    )


@njit(cache=True)
def highest_inside(score: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Per range, the first highest score after its start; or its start, if all are 0."""
    places = start.astype(np.int64)
    for row in range(len(start)):
        highest = 0
        for token in range(start[row] + 1, end[row]):
            if score[token] > highest:
                places[row], highest = token, score[token]
    return places


def range_features(clauses: Clauses, options: Options) -> Features:
    tagged, start, end = clauses.tagged, options.start, options.end
    window = Window(clauses, start)
    second, last = (
        clauses.cuts[clauses.cut_total[start + 1]],
        clauses.cuts[clauses.cut_total[end] - 1],
    )
    edges = Features(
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
    return edges | _share_features(clauses, options) | _seam_features(clauses, options)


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
