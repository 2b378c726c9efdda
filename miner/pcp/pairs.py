"""Mine with a pair model: the trees settle the places and arguments, and it names the senses."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from miner.detector.decisions import explicit_relations
from miner.detector.forest import sigmoid
from miner.detector.model import Detector
from miner.detector.proposals import Proposals, propose
from miner.pcp.answers import Answer
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings, is_open, softmax, unmarked_relations
from miner.pcp.prompts import Pairs
from miner.rows import Found, to_table
from miner.senses import NO_RELATION, at_level
from miner.text.segments import Segments


def settle(detector: Detector, segments: Segments, config: PcpConfig) -> Proposals:
    """The trees' connectives, then the sites that those leave open, each in text order."""
    proposals = propose(detector, segments, False, with_sites=not config.labels_explicit)
    candidates, count = proposals.candidates, len(proposals.sense_probabilities)
    sites = count + np.flatnonzero(is_open(proposals, candidates.ranges[:count]))
    connectives, sites = (
        rows[np.argsort(candidates.anchors.start[rows], kind="stable")]
        for rows in (np.arange(count), sites)
    )
    return replace(
        proposals,
        candidates=candidates.take(np.append(connectives, sites)),
        sense_probabilities=proposals.sense_probabilities[connectives],
    )


def pairs_to_read(settled: Proposals, config: PcpConfig) -> Pairs:
    if config.labels_explicit:
        asked = _explicit(settled)
    else:  # any answer will do, as only the rows' text is wanted
        count = len(settled.candidates.logit) - len(settled.sense_probabilities)
        asked = _sites(settled, np.zeros(count, int), np.ones(count), config)
    table = to_table(settled.segments, settled.is_coordinator, [asked], 0)
    return table.select(["arg1", "arg2", "connective"]).to_pydict()


def choose_answers(readings: Readings, answers: list[Answer]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's likeliest answer, and its level-2 sense's share of all the answers."""
    probabilities = softmax(readings.answers[:, : len(answers)])
    chosen = probabilities.argmax(1)
    senses = np.array([at_level(answer.sense, 2) for answer in answers])
    return chosen, (probabilities * (senses == senses[chosen, None])).sum(1).clip(0, 1)


def decide_pairs(settled: Proposals, readings: Readings, config: PcpConfig) -> list[Found]:
    answer, sense_right = choose_answers(readings, config.answers)
    senses = np.array([item.sense for item in config.answers])[answer]
    holds = np.flatnonzero(senses != NO_RELATION)
    if config.labels_explicit:
        confidence = sigmoid(settled.candidates.logit) * sense_right
        explicit = _explicit(settled)._replace(sense=pa.array(senses), confidence=confidence)
        return [explicit.take(holds)]
    return [_explicit(settled), _sites(settled, answer, sense_right, config).take(holds)]


def _explicit(settled: Proposals) -> Found:
    connectives = settled.candidates.take(np.arange(len(settled.sense_probabilities)))
    return explicit_relations(connectives, settled.sense_probabilities, settled.senses)


def _sites(
    settled: Proposals, answer: np.ndarray, sense_right: np.ndarray, config: PcpConfig
) -> Found:
    sites = settled.candidates.take(settled.candidates.anchors.entry < 0)
    return unmarked_relations(sites, answer, sense_right, config.answers)
