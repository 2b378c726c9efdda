"""Mix the encoder's view with the trees', and decide which relations are written."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.detector.decisions import choose_senses, explicit_relations
from miner.detector.forest import sigmoid
from miner.detector.lexicon import without_overlaps
from miner.detector.model import Candidates
from miner.detector.proposals import Proposals
from miner.pcp.answers import Answer
from miner.pcp.config import PcpConfig
from miner.pcp.layouts import choose_arguments
from miner.rows import ENTREL, IMPLICIT, Found
from miner.senses import ENTREL as ENTREL_SENSE
from miner.senses import NO_RELATION, at_level

# F1 peaks where the threshold is half of it.
_CONNECTIVE_THRESHOLD = -0.2
_LEAST_IMPLICIT_CONFIDENCE = 0.22
_SUREST_ARGUMENTS = 0.995  # even a sole layout may be wrong


class Readings(NamedTuple):
    """The encoder's logits as arrays, one row per candidate; see miner.pcp.model.Logits."""

    answers: np.ndarray
    connective: np.ndarray
    senses: np.ndarray
    layouts: np.ndarray  # the likeliest
    layout_probabilities: np.ndarray


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def logit(probability: np.ndarray) -> np.ndarray:
    bounded = probability.clip(1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


def mix(weights: tuple[float, ...], terms: list[np.ndarray]) -> np.ndarray:
    return np.sum([weight * term for weight, term in zip(weights, terms, strict=True)], 0)


class Terms:
    """The logits that each calibration weight multiplies, for every candidate they concern."""

    def __init__(self, proposals: Proposals, readings: Readings, config: PcpConfig) -> None:
        candidates, count = proposals.candidates, len(proposals.sense_probabilities)
        trees = candidates.logit
        self.connective = [trees[:count], readings.connective[:count], np.ones(count)]

        # The two models may know different senses. The trees' list holds.
        known = {sense: column for column, sense in enumerate(config.explicit_senses)}
        encoder = np.column_stack([readings.senses[:count], readings.senses[:count].mean(1)])
        columns = [known.get(sense, -1) for sense in proposals.senses]
        self.sense = [np.log(proposals.sense_probabilities + 1e-9), encoder[:, columns]]

        assert proposals.cuts is not None
        ranges, right = choose_arguments(
            proposals.cuts, readings.layouts, readings.layout_probabilities
        )
        self.has_layout = right > 0
        self.ranges = np.where(self.has_layout[:, None], ranges, candidates.ranges)
        self.arguments = [logit(right.clip(max=_SUREST_ARGUMENTS)), np.ones_like(right)]

        holds = np.array([answer.sense != NO_RELATION for answer in config.answers])
        answers = readings.answers[count:]
        self.site = [answers, trees[count:, None] * holds, np.ones_like(answers) * holds]


def decide(proposals: Proposals, readings: Readings, config: PcpConfig) -> list[Found]:
    terms, weights = Terms(proposals, readings, config), config.calibration
    right = sigmoid(mix(weights.arguments, terms.arguments))
    right = np.where(terms.has_layout, right, proposals.candidates.argument_probability)
    candidates = proposals.candidates._replace(ranges=terms.ranges, argument_probability=right)

    logits = mix(weights.connective, terms.connective)
    connectives = candidates.take(np.arange(len(logits)))._replace(logit=logits)
    rows = without_overlaps(connectives.anchors, logits, _CONNECTIVE_THRESHOLD)
    possible = proposals.sense_probabilities > 0
    senses = softmax(np.where(possible, mix(weights.sense, terms.sense), -np.inf))
    explicit = explicit_relations(connectives.take(rows), senses[rows], proposals.senses)

    sites = candidates.take(np.arange(len(logits), len(candidates.logit)))
    is_boundary = proposals.is_boundary[len(logits) :]
    answers = softmax(
        np.where(
            is_boundary[:, None], mix(weights.boundary, terms.site), mix(weights.inner, terms.site)
        )
    )
    names = [answer.sense for answer in config.answers]
    answer, sense_right = choose_senses(answers * (np.array(names) != NO_RELATION), names)
    unmarked = unmarked_relations(sites, answer, sense_right, config.answers)
    kept = is_open(proposals, explicit.ranges) & (unmarked.confidence >= _LEAST_IMPLICIT_CONFIDENCE)
    return [explicit, _without_repeats(unmarked.take(np.flatnonzero(kept)), explicit)]


def is_open(proposals: Proposals, explicit_ranges: np.ndarray) -> np.ndarray:
    """Per site: false between two sentences that a written connective links."""
    sentence, count = proposals.segments.sentence, len(proposals.sense_probabilities)
    later = sentence[explicit_ranges[:, 2]]
    linked = later[sentence[explicit_ranges[:, 0]] == later - 1]
    is_linked = np.isin(sentence[proposals.candidates.anchors.start], linked)
    return ~(proposals.is_boundary & is_linked)[count:]


def _without_repeats(unmarked: Found, explicit: Found) -> Found:
    """A site may add `then` to a written `and` beside it, but not a second `and`."""
    senses = pa.concat_arrays([explicit.sense, unmarked.sense]).dictionary_encode()
    names = [at_level(name, 2) for name in senses.dictionary.to_pylist()]
    code = np.array([names.index(name) for name in names], int)[senses.indices.to_numpy()]
    written, predicted = np.split(code, [len(explicit.sense)])
    beside = np.stack([explicit.anchors.start, explicit.anchors.end]) * len(names) + written
    is_new = ~np.isin(unmarked.anchors.start * len(names) + predicted, beside)
    return unmarked.take(np.flatnonzero(is_new))


def unmarked_relations(
    sites: Candidates, chosen: np.ndarray, sense_right: np.ndarray, answers: list[Answer]
) -> Found:
    senses = [answer.sense for answer in answers]
    return Found(
        np.where(np.array(senses)[chosen] == ENTREL_SENSE, ENTREL, IMPLICIT),
        sites.anchors,
        sites.ranges,
        pa.array(senses).take(chosen),
        pa.array([answer.connective for answer in answers]).take(chosen),
        # With no connective, a relation is its arguments: it is right only if they are.
        sense_right * sites.argument_probability,
        sites.argument_probability,
    )
