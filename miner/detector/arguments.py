"""Choose a relation's arguments: Arg2 first, then Arg1."""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector.argument_features import anchor_features, arg1_features, arg2_features
from miner.detector.argument_options import arg1_options, arg2_options
from miner.detector.forest import Forest, sigmoid
from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses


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
    # The trees give an inexact argument only part credit, so their scores are too low to be
    # probabilities. The best choice's score to this power is one.
    exponent: np.ndarray  # float32 [1]

    def choose(
        self, clauses: Clauses, anchors: Anchors, kind: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` choices per anchor, best first.

        Returns their ranges [anchors, count, 4], as Arg1's start and end and then Arg2's, and
        their scores [anchors, count], up to 1, and 0 where there is no choice.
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
