"""What the trees hand on: sure connectives, or everything that the encoder should look at."""

from dataclasses import dataclass

import numpy as np

from miner.detector import word_classes
from miner.detector.cuts import Cuts, cuts_around
from miner.detector.features import between
from miner.detector.lexicon import Anchors, without_overlaps
from miner.detector.model import Candidates, Detector
from miner.detector.tagging import Clauses
from miner.text.segments import Segments
from miner.text.tokens import LOWER, running_total

# The encoder hardly ever overturns the trees below these logits.
_DOUBTFUL_CONNECTIVE, _DOUBTFUL_SITE = -4.0, -3.0
_WHOLE_SENTENCES_RIGHT = 0.95


@dataclass(frozen=True)
class Proposals:
    segments: Segments
    is_coordinator: np.ndarray  # per token
    candidates: Candidates  # the connectives, then any implicit sites
    sense_probabilities: np.ndarray  # per connective
    senses: list[str]
    cuts: Cuts | None  # for an encoder that chooses the arguments afresh

    @property
    def is_boundary(self) -> np.ndarray:
        """Per candidate: whether it is a site between two sentences."""
        anchors, segments = self.candidates.anchors, self.segments
        opens = segments.sentence_starts[segments.sentence[anchors.start]] == anchors.start
        return opens & (anchors.entry < 0)


def propose(
    detector: Detector, segments: Segments, for_encoder: bool, with_sites: bool = False
) -> Proposals:
    """An encoder also gets the doubtful candidates, their cuts, and the sites."""
    clauses, cuts = detector.weights.tagger.tag(segments), None
    anchors, logits = detector.score_connectives(clauses)
    if for_encoder:
        rows = logits >= _DOUBTFUL_CONNECTIVE
    else:
        rows = without_overlaps(anchors, logits, detector.threshold)
    candidates = detector.with_arguments(clauses, anchors.take(rows), logits[rows])
    senses = detector.sense_probabilities(clauses, candidates.anchors)
    if for_encoder or with_sites:
        anchors, logits = detector.score_sites(clauses)
        rows = logits >= (_DOUBTFUL_SITE if for_encoder else 0)
        inner = detector.with_arguments(clauses, anchors.take(rows), logits[rows])
        candidates, boundaries = candidates.followed_by(inner), _sentence_boundaries(clauses)
        if for_encoder:
            cuts = cuts_around(clauses, candidates.anchors, candidates.ranges[:, 2])
            cuts = cuts.followed_by(Cuts.without_choice(boundaries.anchors))
        candidates = candidates.followed_by(boundaries)
    is_coordinator = word_classes.COORDINATOR[clauses.tagged.word_class]
    return Proposals(segments, is_coordinator, candidates, senses, detector.senses, cuts)


def _sentence_boundaries(clauses: Clauses) -> Candidates:
    """The sites between two sentences of a paragraph, with those sentences as arguments.

    Both must read as prose, which keeps out menus, tables, code and most references.
    """
    tagged = clauses.tagged
    edges = tagged.segments.sentence_starts
    words = between(tagged.word_total, edges[:-1], edges[1:])
    has_verb = between(tagged.verb_total, edges[:-1], edges[1:]) > 0
    # The tagger misses some verbs, so ordinary words and a full stop will also do.
    lower = between(running_total(tagged.segments.tokens.shape == LOWER), edges[:-1], edges[1:])
    has_stop = word_classes.STOP[tagged.word_class[edges[1:] - 1]]
    is_clause = has_verb | has_stop & (2 * lower > words)
    # Keyword lists and passages in other languages lack the commonest words.
    is_common = (tagged.rank > 0) & (tagged.segments.tokens.shape >= LOWER)
    common = between(running_total(is_common), edges[:-1], edges[1:])
    is_prose = is_clause & (words >= 2) & (2 * words >= np.diff(edges)) & (9 * common + 9 > words)
    earlier = np.flatnonzero(
        (np.diff(tagged.segments.paragraph) == 0) & is_prose[:-1] & is_prose[1:]
    )
    ranges = np.column_stack([edges[earlier + step] for step in (0, 1, 1, 2)]).astype(np.int32)
    probability = np.full(len(earlier), _WHOLE_SENTENCES_RIGHT, np.float32)
    anchors = Anchors.at_sites(edges[earlier + 1].astype(np.int64))
    return Candidates(anchors, np.zeros(len(earlier), np.float32), ranges, probability)
