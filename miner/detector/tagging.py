"""Word classes and clause boundaries from raw tokens, with no parser."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector import word_classes as wc
from miner.detector.linear import Context, Linear, parse_templates
from miner.text.segments import Segments
from miner.text.tokens import ATTACHED, PUNCTUATION, running_total

CLASS_TEMPLATES = parse_templates("""
    word usual+form suffix2 suffix3 suffix4 initial+form word@-1 word@1 word@-1+word word+word@1
    usual@-1+usual usual+usual@1 usual@-2+usual@-1 usual@1+usual@2 usual@-1+usual@1
    suffix2@-1+suffix2 suffix3@1 form@-1+form+form@1 word@-2 word@2
""")
CLAUSE_TEMPLATES = parse_templates("""
    word word@-1 word@1 word@-1+word word+word@1 word+class@-1 word+class+class@1
    word@-1+class class@-1+class+form class@-2+class@-1+class class@-1+class+class@1
    class+class@1+class@2 class@1+class@2+class@3 word@-2+class@-1+class class@-1+class+verb_after
    class@-1+class+verb_before class@-1+ahead word+ahead class+ahead+verb_before
    class@-1+behind+class word+verb_before+verb_after word+next_verb_word word+word@1+word@2
""")

_CUT_LOGIT = -2.0  # arguments may start and end where a clause boundary is at least this likely


class Vocabulary(NamedTuple):
    """An open-addressing table from word hashes. Key 0 marks a free slot: an unknown word."""

    keys: np.ndarray  # uint32
    usual: np.ndarray  # uint16: a code for the word's two commonest classes
    rank: np.ndarray  # uint8: from 1 for the commonest words, else 0

    def slots(self, words: np.ndarray) -> np.ndarray:
        return _probe(self.keys, words)


@njit(cache=True)
def _probe(keys: np.ndarray, words: np.ndarray) -> np.ndarray:
    slots = np.empty(len(words), np.int64)
    mask = len(keys) - 1
    for at, word in enumerate(words):
        slot = (word >> 8) & mask
        while keys[slot] != word and keys[slot] != 0:
            slot = (slot + 1) & mask
        slots[at] = slot
    return slots


def lexical_context(segments: Segments, vocabulary: Vocabulary) -> tuple[Context, np.ndarray]:
    """The attributes that need no tagging, and each word's frequency rank."""
    tokens = segments.tokens
    slots = vocabulary.slots(tokens.word)
    context = Context(segments)
    context.fill(
        word=vocabulary.keys[slots] | 1,
        usual=vocabulary.usual[slots] + 1,
        form=1 + tokens.shape + 8 * (tokens.gap == ATTACHED) + 16 * (tokens.flags & 3),
        suffix2=tokens.suffix & 0xFFFF,
        suffix3=tokens.suffix & 0xFFFFFF,
        suffix4=tokens.suffix,
        initial=tokens.initial,
    )
    return context, vocabulary.rank[slots]


class Tagged:
    """Tokens with their word classes, and the distances and counts that features read.

    Distances stay inside the sentence and are 255 where there is nothing to reach. The arrays
    named `*_total` are running totals.
    """

    def __init__(
        self, segments: Segments, context: Context, rank: np.ndarray, word_class: np.ndarray
    ) -> None:
        self.segments, self.context = segments, context
        self.rank, self.word_class = rank, word_class
        edges = segments.sentence_starts
        is_verb, is_finite = wc.VERB[word_class], wc.FINITE[word_class]
        self.verb_before, self.verb_after = _distances(is_verb, edges)
        self.finite_before, self.finite_after = _distances(is_finite, edges)
        self.pause_before, self.pause_after = _distances(wc.PAUSE[word_class], edges)
        self.verb_total, self.finite_total = running_total(is_verb), running_total(is_finite)
        self.word_total = running_total(segments.tokens.shape != PUNCTUATION)
        self.break_total = running_total(wc.BREAK[word_class])

        every = np.arange(len(word_class), dtype=np.int32)
        next_verb = np.where(self.verb_after < 255, every + self.verb_after, every)
        last_verb = np.where(self.verb_before < 255, every - self.verb_before, every)
        self.next_verb_class = np.where(next_verb > every, word_class[next_verb], wc.OUTSIDE)
        self.last_verb_class = np.where(last_verb < every, word_class[last_verb], wc.OUTSIDE)
        context.fill(
            **{"class": word_class + 1},
            verb_before=self.last_verb_class,
            verb_after=self.next_verb_class + 64 * (self.verb_after < self.pause_after),
            ahead=_stretch(self.verb_after, self.finite_after, self.pause_after),
            behind=_stretch(self.verb_before, self.finite_before, self.pause_before),
            next_verb_word=segments.tokens.word[next_verb],
        )


_DISTANCE_BAND = np.searchsorted([1, 2, 4, 8, 254], np.arange(256)).astype(np.uint8)


def _stretch(verb: np.ndarray, finite: np.ndarray, pause: np.ndarray) -> np.ndarray:
    """A code for what lies on one side of a token, up to the nearest punctuation."""
    return 1 + (verb < pause) + 2 * (finite < pause) + 4 * _DISTANCE_BAND[finite]


@njit(cache=True)
def _distances(marked: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    before, after = np.empty(len(marked), np.uint8), np.empty(len(marked), np.uint8)
    for sentence in range(len(edges) - 1):
        first, stop = edges[sentence], edges[sentence + 1]
        back = ahead = 255
        for step in range(stop - first):
            left, right = np.uint64(first + step), np.uint64(stop - 1 - step)
            before[left], after[right] = back, ahead
            back = 1 if marked[left] else min(back + 1, 255)
            ahead = 1 if marked[right] else min(ahead + 1, 255)
    return before, after


@dataclass(frozen=True)
class Clauses:
    """Tagged text with the places where a clause may start."""

    tagged: Tagged
    score: np.ndarray  # uint8 per token and one past the end; 255 at a sentence start
    cuts: np.ndarray  # the likely places, ascending; they include every sentence edge
    sure_total: np.ndarray  # running total of the places that are more likely than not

    @classmethod
    def from_logits(cls, tagged: Tagged, logits: np.ndarray) -> "Clauses":
        score = np.append(to_byte(logits), np.uint8(255))
        score[tagged.segments.sentence_starts] = 255
        cuts = np.flatnonzero(score >= to_byte(np.array(_CUT_LOGIT)))
        return cls(tagged, score, cuts, running_total(score >= 128))


def to_byte(logits: np.ndarray) -> np.ndarray:
    """A logit as a feature: 0 becomes 128, and 255 stays free."""
    return (logits * 8 + 128).clip(0, 254).astype(np.uint8)


class Tagger(NamedTuple):
    vocabulary: Vocabulary
    classes: Linear
    clauses: Linear

    def tag(self, segments: Segments) -> Clauses:
        context, rank = lexical_context(segments, self.vocabulary)
        every = np.arange(len(rank))
        tagged = Tagged(segments, context, rank, self.classes.best(context, every))
        return Clauses.from_logits(tagged, self.clauses.logits(context, every))
