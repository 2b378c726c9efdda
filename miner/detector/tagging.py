"""Word classes and clause boundaries from raw tokens, with no parser."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector import word_classes as wc
from miner.detector.linear import Context, Linear, parse_templates
from miner.text.segments import Segments
from miner.text.tokens import ATTACHED, FOREIGN, PUNCTUATION, letter_total, running_total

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
    only_class: np.ndarray  # uint8: the class of a word that hardly ever has another, else OUTSIDE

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
    """The attributes that need no tagging, and each token's slot in the vocabulary."""
    tokens = segments.tokens
    slots = vocabulary.slots(tokens.word)
    context = Context(segments)
    context.fill(
        word=vocabulary.keys[slots] | 1,
        usual=vocabulary.usual[slots] + 1,
        form=1
        + tokens.shape
        + np.uint8(8) * (tokens.gap == ATTACHED)
        + 16 * (tokens.flags & ~np.uint8(FOREIGN)),
        suffix2=tokens.suffix & 0xFFFF,
        suffix3=tokens.suffix & 0xFFFFFF,
        suffix4=tokens.suffix,
        initial=tokens.initial,
    )
    return context, slots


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
        is_verb, is_finite = wc.VERB.take(word_class), wc.FINITE.take(word_class)
        self.verb_before, self.verb_after = _distances(is_verb, edges)
        self.finite_before, self.finite_after = _distances(is_finite, edges)
        self.pause_before, self.pause_after = _distances(wc.PAUSE.take(word_class), edges)
        self.verb_total, self.finite_total = running_total(is_verb), running_total(is_finite)

        self.next_verb_class = _reach(word_class, self.verb_after, 1, wc.OUTSIDE)
        self.last_verb_class = _reach(word_class, self.verb_before, -1, wc.OUTSIDE)
        context.fill(
            **{"class": word_class + 1},
            verb_before=self.last_verb_class,
            verb_after=self.next_verb_class + np.uint8(64) * (self.verb_after < self.pause_after),
            ahead=_stretch(self.verb_after, self.finite_after, self.pause_after),
            behind=_stretch(self.verb_before, self.finite_before, self.pause_before),
            next_verb_word=_reach(segments.tokens.word, self.verb_after, 1, 0),
        )

    @cached_property
    def word_total(self) -> np.ndarray:
        return running_total(self.segments.tokens.shape != PUNCTUATION)

    @cached_property
    def letter_total(self) -> np.ndarray:
        return letter_total(self.segments.tokens)

    @cached_property
    def comma_total(self) -> np.ndarray:
        return running_total(wc.COMMA.take(self.word_class))

    @cached_property
    def break_total(self) -> np.ndarray:
        return running_total(wc.BREAK.take(self.word_class))


_DISTANCE_BAND = np.searchsorted([1, 2, 4, 8, 254], np.arange(256)).astype(np.uint8)


def _stretch(verb: np.ndarray, finite: np.ndarray, pause: np.ndarray) -> np.ndarray:
    """A code for what lies on one side of a token, up to the nearest punctuation."""
    return 4 * _DISTANCE_BAND.take(finite) + 1 + (verb < pause) + np.uint8(2) * (finite < pause)


@njit(cache=True)
def _reach(values: np.ndarray, distance: np.ndarray, direction: int, absent: int) -> np.ndarray:
    """Per token, the value that far away."""
    reached = np.empty_like(values)
    for token in range(len(values)):
        is_there = distance[token] < 255
        value = values[np.uint64(token + direction * distance[token] * is_there)]
        reached[token] = value if is_there else absent
    return reached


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
    cut_total: np.ndarray  # their running total
    sure_cuts: np.ndarray  # those that are more likely than not
    sure_total: np.ndarray

    @classmethod
    def from_logits(cls, tagged: Tagged, tokens: np.ndarray, logits: np.ndarray) -> "Clauses":
        """No clause starts at other tokens than these, unless a sentence does."""
        score = np.zeros(len(tagged.word_class) + 1, np.uint8)
        score[tokens] = to_byte(logits)
        score[tagged.segments.sentence_starts] = 255
        is_cut, is_sure = score >= to_byte(np.array(_CUT_LOGIT)), score >= 128
        return cls(
            *(tagged, score),
            *(np.flatnonzero(is_cut), running_total(is_cut)),
            *(np.flatnonzero(is_sure), running_total(is_sure)),
        )


def to_byte(logits: np.ndarray) -> np.ndarray:
    """A logit as a feature: 0 becomes 128, and 255 stays free."""
    return (logits * 8 + 128).clip(0, 254).astype(np.uint8)


class Tagger(NamedTuple):
    vocabulary: Vocabulary
    classes: Linear
    clauses: Linear
    may_cut: np.ndarray  # bool per pair of neighbouring classes: whether a clause ever starts there

    def tag(self, segments: Segments) -> Clauses:
        """The models run only where a table leaves doubt."""
        context, slots = lexical_context(segments, self.vocabulary)
        word_class = self.vocabulary.only_class[slots]
        doubtful = np.flatnonzero(word_class == wc.OUTSIDE)
        word_class[doubtful] = self.classes.best(context, doubtful)
        tagged = Tagged(segments, context, self.vocabulary.rank[slots], word_class)
        doubtful = np.flatnonzero(self.may_cut.take(class_pairs(word_class)))
        return Clauses.from_logits(tagged, doubtful, self.clauses.logits(context, doubtful))


def class_pairs(word_class: np.ndarray) -> np.ndarray:
    """Per token, a code for its class and the one before."""
    return np.roll(word_class, 1).astype(np.uint16) * np.uint16(wc.OUTSIDE) + word_class
