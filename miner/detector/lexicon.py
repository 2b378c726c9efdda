"""The connectives that a detector knows, and where they occur."""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.text.segments import Segments

MAX_WORDS = 5  # in one part of a connective
SITE = 255  # the `kind` of an anchor that has no connective


class Anchors(NamedTuple):
    """Places where a relation may hold, as token ranges.

    A connective has one part or two (if ... then). An absent part is an empty range.
    """

    entry: np.ndarray  # into the lexicon; -1 at an implicit site
    start: np.ndarray
    end: np.ndarray
    second_start: np.ndarray
    second_end: np.ndarray

    @classmethod
    def at_sites(cls, tokens: np.ndarray) -> "Anchors":
        return cls(np.full(len(tokens), -1), tokens, tokens, tokens, tokens)

    def take(self, rows: np.ndarray) -> "Anchors":
        return Anchors(*(column[rows] for column in self))

    def followed_by(self, other: "Anchors") -> "Anchors":
        return Anchors(*map(np.concatenate, zip(self, other, strict=True)))


class Evidence(NamedTuple):
    """What the training text showed of each anchor's connective."""

    kind: np.ndarray
    occurrences: np.ndarray
    uses: np.ndarray  # the occurrences that were connectives
    sense_counts: np.ndarray


class Lexicon(NamedTuple):
    """Entries in order of their first word's hash."""

    words: np.ndarray  # uint32 [entries, 2 parts, MAX_WORDS], padded with 0
    kind: np.ndarray  # uint8: a number of its own for a frequent entry, else 0
    occurrences: np.ndarray  # in the training text
    sense_counts: np.ndarray  # [entries, senses]: how often it was a connective with each sense

    def match(self, segments: Segments) -> Anchors:
        """Every occurrence inside a sentence, in text order. Occurrences may overlap."""
        edges = segments.sentence_starts.astype(np.int64)
        found = _match(self.words, segments.key, edges)
        return Anchors(*np.ascontiguousarray(found.T))

    def evidence(self, anchors: Anchors) -> Evidence:
        columns = self.kind, self.occurrences, self.sense_counts.sum(1), self.sense_counts
        return Evidence(*(column[anchors.entry] for column in columns))

    def kind_of(self, anchors: Anchors) -> np.ndarray:
        return np.append(self.kind, np.uint8(SITE))[anchors.entry]


@njit(cache=True)
def _part_end(part: np.ndarray, words: np.ndarray, at: int, stop: int) -> int:
    """Where a part that starts here ends, or -1 if it is not here."""
    for word in part:
        if word == 0:
            break
        if at == stop or words[at] != word:
            return -1
        at += 1
    return at


@njit(cache=True)
def _match(entries: np.ndarray, words: np.ndarray, edges: np.ndarray) -> np.ndarray:
    first_words = entries[:, 0, 0].copy()
    may_start = np.zeros(1 << 14, np.bool_)
    for word in first_words:
        may_start[word >> 18] = True
    found = []
    for sentence in range(len(edges) - 1):
        stop = edges[sentence + 1]
        for at in range(edges[sentence], stop):
            if not may_start[words[at] >> 18]:
                continue
            for entry in range(np.searchsorted(first_words, words[at]), len(entries)):
                if first_words[entry] != words[at]:
                    break
                end = _part_end(entries[entry, 0], words, at, stop)
                if end < 0:
                    continue
                if entries[entry, 1, 0] == 0:
                    found.append((entry, at, end, end, end))
                    continue
                for second in range(end + 1, stop):
                    second_end = _part_end(entries[entry, 1], words, second, stop)
                    if second_end >= 0:
                        found.append((entry, at, end, second, second_end))
                        break
    table = np.empty((len(found), 5), np.int64)
    for row, values in enumerate(found):
        table[row] = values
    return table


@njit(cache=True)
def without_overlaps(anchors: Anchors, logits: np.ndarray, threshold: float) -> np.ndarray:
    """The ascending rows above a threshold that share no token with a likelier one."""
    keep = logits >= threshold
    rows = np.flatnonzero(keep)
    taken = np.zeros(anchors.second_end.max() if len(rows) else 0, np.bool_)
    for row in rows[np.argsort(-logits[rows], kind="mergesort")]:
        first = taken[anchors.start[row] : anchors.end[row]]
        second = taken[anchors.second_start[row] : anchors.second_end[row]]
        if first.any() or second.any():
            keep[row] = False
        else:
            first[:] = second[:] = True
    return np.flatnonzero(keep)
