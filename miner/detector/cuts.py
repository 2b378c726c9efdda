"""The places around each candidate where an encoder may start and end its arguments."""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses, to_byte

# A candidate's cuts, in text order: the starts of earlier sentences, the start of its own, cuts
# behind it, the candidate itself, cuts ahead, and the end of its sentence.
SENTENCES_BACK, _EACH_SIDE = 3, 6
CENTRE = SENTENCES_BACK + 1 + _EACH_SIDE
CUTS = CENTRE + _EACH_SIDE + 2
# Per cut: the clause model's score; the letters up to the next cut, without the connective's;
# whether it only fills a place, by repeating a neighbour; and whether the candidate is a site.
SCORE, LETTERS, IS_SPARE, IS_SITE = range(FEATURES := 4)

_LOWEST_SCORE = int(to_byte(np.array(-4.0)))
_COST_A_TOKEN = 0.4  # of score, so that in a long sentence the near cuts are kept


class Cuts(NamedTuple):
    tokens: np.ndarray  # int32 [candidates, CUTS], ascending
    features: np.ndarray  # int16 [candidates, CUTS, FEATURES]

    @classmethod
    def without_choice(cls, anchors: Anchors) -> "Cuts":
        """For candidates whose arguments are settled."""
        tokens = np.repeat(anchors.start[:, None].astype(np.int32), CUTS, 1)
        return cls(tokens, np.zeros((*tokens.shape, FEATURES), np.int16))

    def followed_by(self, other: "Cuts") -> "Cuts":
        return Cuts(*map(np.concatenate, zip(self, other, strict=True)))


def cuts_around(clauses: Clauses, anchors: Anchors, arg2_starts: np.ndarray) -> Cuts:
    """`arg2_starts` tells where Arg2 goes with a connective's second part, as in `but also`."""
    segments, is_site = clauses.tagged.segments, anchors.entry < 0
    centres = np.maximum(anchors.start, arg2_starts)
    sentence = segments.sentence[centres]
    first_sentence = np.searchsorted(segments.document, segments.document[sentence])
    steps = np.arange(-SENTENCES_BACK, 1)
    earlier = np.maximum(sentence[:, None] + steps, first_sentence[:, None])

    tokens = np.empty((len(centres), CUTS), np.int32)
    tokens[:, : len(steps)] = segments.sentence_starts[earlier]
    tokens[:, CENTRE], tokens[:, -1] = centres, segments.sentence_starts[sentence + 1]
    _fill_sides(tokens, np.maximum(anchors.end, centres + 1), clauses.score)

    total = clauses.tagged.letter_total
    letters = letters_between(total, tokens, 0, len(total))
    for part in (anchors.start, anchors.end), (anchors.second_start, anchors.second_end):
        letters -= letters_between(total, tokens, *(edge[:, None] for edge in part))
    features = np.zeros((*tokens.shape, FEATURES), np.int16)
    features[..., SCORE] = clauses.score[tokens]
    features[..., LETTERS] = letters.clip(max=np.iinfo(np.int16).max)
    features[..., IS_SPARE] = np.insert(np.diff(tokens) == 0, CENTRE, False, axis=1)
    features[..., IS_SITE] = is_site[:, None]
    return Cuts(tokens, features)


def letters_between(
    total: np.ndarray, cuts: np.ndarray, start: np.ndarray | int, end: np.ndarray | int
) -> np.ndarray:
    """Per cut, the letters of the tokens from `start` to `end` that lie before the next cut."""
    reached = total[cuts.clip(start, end)]
    return np.diff(reached, append=reached[..., -1:])


@njit(cache=True)
def _fill_sides(tokens: np.ndarray, ends: np.ndarray, score: np.ndarray) -> None:
    """The likeliest clause boundaries go next to the centre; the sentence's edges fill the rest."""
    for cuts, end in zip(tokens, ends):  # noqa: B905  Numba's zip has no `strict`
        first, centre, stop = cuts[SENTENCES_BACK], cuts[CENTRE], cuts[-1]
        behind = _likeliest(score, first + 1, centre, centre)
        ahead = _likeliest(score, end, stop, centre)
        cuts[SENTENCES_BACK:CENTRE], cuts[CENTRE + 1 :] = first, stop
        cuts[CENTRE - len(behind) : CENTRE] = behind
        cuts[CENTRE + 1 : CENTRE + 1 + len(ahead)] = ahead


@njit(cache=True)
def _likeliest(score: np.ndarray, start: int, end: int, centre: int) -> np.ndarray:
    places = start + np.flatnonzero(score[start:end] >= _LOWEST_SCORE)
    if len(places) <= _EACH_SIDE:
        return places
    cost = _COST_A_TOKEN * np.abs(places - centre) - score[places]
    return np.sort(places[np.argsort(cost)[:_EACH_SIDE]])
