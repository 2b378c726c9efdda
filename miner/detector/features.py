"""What the trees see of a connective or a site. Training and mining both build it here."""

import numpy as np
from numba import njit

from miner.detector import word_classes as wc
from miner.detector.forest import Features
from miner.detector.lexicon import Anchors, Evidence
from miner.detector.tagging import Clauses, to_byte

_RARE_SENSE = 0.01  # senses below this share of a connective's uses are mostly label noise


class Window:
    """Reads token attributes around anchors without leaving their sentences."""

    def __init__(self, clauses: Clauses, tokens: np.ndarray) -> None:
        self.tagged = clauses.tagged
        segments = self.tagged.segments
        self.sentence = segments.sentence[tokens]
        self.first = segments.sentence_starts[self.sentence]
        self.stop = segments.sentence_starts[self.sentence + 1]

    def read(self, values: np.ndarray, tokens: np.ndarray, outside: int) -> np.ndarray:
        inside = (tokens >= self.first) & (tokens < self.stop)
        return np.where(inside, values.take(tokens, mode="clip"), np.uint8(outside))

    def word_class(self, tokens: np.ndarray) -> np.ndarray:
        return self.read(self.tagged.word_class, tokens, wc.OUTSIDE)

    def word(self, tokens: np.ndarray) -> np.ndarray:
        return self.read(self.tagged.rank, tokens, 255)


def between(total: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return total.take(end) - total.take(start)


def context_features(clauses: Clauses, anchors: Anchors) -> Features:
    """The paper's verb, word and position features, with neighbours and clause boundaries."""
    tagged, start, end = clauses.tagged, anchors.start, anchors.end
    window = Window(clauses, start)
    last = np.maximum(end - 1, start)
    cuts = clauses.cuts
    next_cut = cuts[clauses.cut_total[last + 1]]
    last_cut = np.maximum(cuts[np.maximum(clauses.cut_total[start] - 1, 0)], window.first)
    before, after = window.word_class(start - 1), window.word_class(last + 1)
    return Features(
        numbers={
            "position": start - window.first,
            "tokens_left": window.stop - end,
            "shape": tagged.segments.tokens.shape[start],
            "next_shape": window.read(tagged.segments.tokens.shape, last + 1, 9),
            "verb_before": tagged.verb_before[start],
            "verb_after": tagged.verb_after[last],
            "finite_before": tagged.finite_before[start],
            "finite_after": tagged.finite_after[last],
            "pause_before": tagged.pause_before[start],
            "pause_after": tagged.pause_after[last],
            "clause_here": clauses.score[start],
            "clause_before": window.read(clauses.score, start - 1, 0),
            "clause_after": clauses.score[last + 1],
            "to_next_cut": next_cut - end,
            "from_last_cut": start - last_cut,
            "next_cut_score": clauses.score[next_cut],
            "verbs_to_next_cut": between(tagged.verb_total, end, next_cut),
            "finite_to_next_cut": between(tagged.finite_total, end, next_cut),
            "verbs_from_last_cut": between(tagged.verb_total, last_cut, start),
            "finite_behind": between(tagged.finite_total, window.first, start),
            "finite_ahead": between(tagged.finite_total, end, window.stop),
            "same_neighbours": before == after,
            "same_verbs": tagged.last_verb_class[start] == tagged.next_verb_class[last],
        },
        categories={
            "class": tagged.word_class[start],
            "class_-1": before,
            "class_-2": window.word_class(start - 2),
            "class_+1": after,
            "class_+2": window.word_class(last + 2),
            "class_+3": window.word_class(last + 3),
            "word_-1": window.word(start - 1),
            "word_+1": window.word(last + 1),
            "last_verb": tagged.last_verb_class[start],
            "next_verb": tagged.next_verb_class[last],
            "clause_opener": tagged.word_class[last_cut],
        },
    )


def is_doubtful(occurrences: np.ndarray, lexical: np.ndarray) -> np.ndarray:
    """The linear model alone rules out the plain cases of common words such as `in` and `for`."""
    return (lexical > -4) | (occurrences < 100)


def connective_features(
    clauses: Clauses, anchors: Anchors, evidence: Evidence, link: np.ndarray, lexical: np.ndarray
) -> Features:
    """`link` and `lexical` are the two linear models' logits for each anchor."""
    misses = evidence.occurrences - evidence.uses
    return context_features(clauses, anchors) | Features(
        numbers={
            "prior": to_byte(np.log((evidence.uses + 0.3) / (misses + 0.7))),
            "evidence": (4 * np.log1p(evidence.occurrences)).astype(np.uint8),
            "length": anchors.end - anchors.start,
            "to_second_part": anchors.second_start - anchors.end,
            "shorter_by": shorter_by(anchors),
            "link": to_byte(link),
            "lexical": to_byte(lexical),
        },
        categories={"connective": evidence.kind},
    )


@njit(cache=True)
def shorter_by(anchors: Anchors) -> np.ndarray:
    """How much longer a rival for the first word is, as `even if` is than `if`."""
    _, start, end, second_start, second_end = anchors
    size = end - start + second_end - second_start
    longest = np.zeros(second_end.max() + 1 if len(size) else 0, np.uint8)
    for row in range(len(size)):
        for first, stop in (start[row], end[row]), (second_start[row], second_end[row]):
            for token in range(first, stop):
                longest[token] = max(longest[token], size[row])
    return longest[start] - size


def site_anchors(clauses: Clauses) -> Anchors:
    """The places inside sentences where a second clause may start, with a verb on each side."""
    tagged, cuts = clauses.tagged, clauses.cuts[:-1]
    window = Window(clauses, cuts)
    cuts = cuts[
        (between(tagged.verb_total, window.first, cuts) > 0)
        & (between(tagged.verb_total, cuts, window.stop) > 0)
    ]
    # Cuts with only punctuation between them are one site.
    return Anchors.at_sites(cuts[np.diff(tagged.word_total[cuts], prepend=-1) > 0])


def site_features(clauses: Clauses, anchors: Anchors, link: np.ndarray) -> Features:
    own_word = Features({"link": to_byte(link)}, {"word": clauses.tagged.rank[anchors.start]})
    return context_features(clauses, anchors) | own_word


def sense_features(
    clauses: Clauses, anchors: Anchors, evidence: Evidence, lexical: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Features]:
    """One row for each sense that a connective was seen with: its anchor, sense and features.

    `lexical` holds the linear model's logit for each anchor and sense.
    """
    counts = evidence.sense_counts
    anchor, sense = np.nonzero(counts >= np.maximum(1, _RARE_SENSE * evidence.uses[:, None]))
    tagged, start = clauses.tagged, anchors.start
    window = Window(clauses, start)
    shared = Features(
        numbers={
            "position": start - window.first,
            "tokens_left": window.stop - start,
            "verb_after": tagged.verb_after[start],
            "finite_after": tagged.finite_after[start],
            "evidence": (4 * np.log1p(evidence.uses)).astype(np.uint8),
        },
        categories={
            "connective": evidence.kind,
            "class_-1": window.word_class(start - 1),
            "class_+1": window.word_class(anchors.end),
            "last_verb": tagged.last_verb_class[start],
            "next_verb": tagged.next_verb_class[start],
        },
    )
    own = Features(
        numbers={
            "share": (255 * counts[anchor, sense] / evidence.uses[anchor]).astype(np.uint8),
            "lexical": to_byte(lexical[anchor, sense] - lexical.max(1)[anchor]),
        },
        categories={"sense": sense},
    )
    return anchor, sense, shared.take(anchor) | own
