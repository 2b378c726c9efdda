"""Choose a relation's arguments: Arg2 first, then Arg1."""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector.argument_features import anchor_features, arg1_features, arg2_features
from miner.detector.argument_options import arg1_options, arg2_options
from miner.detector.forest import Forest, sigmoid
from miner.detector.lexicon import Anchors
from miner.detector.tagging import Clauses

DICE_FOR_RIGHT = 0.7


def credit(dice: np.ndarray | list[float]) -> np.ndarray:
    """0 for a wrong argument. A right one earns less unless it is exact, so no word is lost."""
    dice = np.asarray(dice, np.float32)
    return np.where(dice == 1, dice, 0.85 * dice * (dice >= DICE_FOR_RIGHT))


@njit(cache=True)
def best_per_owner(owner: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The first row with each owner's highest score. Owners ascend."""
    best = np.empty(len(owner), np.int64)
    count = 0
    for row in range(len(owner)):
        is_new = row == 0 or owner[row] != owner[row - 1]
        count += is_new
        if is_new or score[row] > score[best[count - 1]]:
            best[count - 1] = row
    return best[:count]


class ArgumentModel(NamedTuple):
    arg2: Forest
    arg1: Forest
    # The trees give an inexact argument only part credit, so their scores are too low to be
    # probabilities. The best choice's score to this power is one.
    exponent: np.ndarray  # float32 [1]

    def choose(
        self, clauses: Clauses, anchors: Anchors, kind: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each anchor's ranges, as Arg1's start and end and then Arg2's, and their probability.

        The probability is 0 where there are no arguments to be had.
        """
        shared = anchor_features(clauses, anchors, kind)
        arg2 = arg2_options(clauses, anchors)
        arg2_right = sigmoid(self.arg2.logits(arg2_features(clauses, anchors, shared, arg2)))
        rows = best_per_owner(arg2.owner, arg2_right)
        arg2, arg2_right = arg2.take(rows), arg2_right[rows]

        arg1 = arg1_options(clauses, anchors.take(arg2.owner), arg2)
        arg1_right = sigmoid(self.arg1.logits(arg1_features(clauses, arg2, shared, arg1)))
        rows = best_per_owner(arg1.owner, arg1_right)
        arg1 = arg1.take(rows)
        arg2, both_right = arg2.take(arg1.owner), arg1_right[rows] * arg2_right[arg1.owner]

        ranges, probability = np.zeros((len(kind), 4), np.int32), np.zeros(len(kind), np.float32)
        ranges[arg2.owner] = np.column_stack([arg1.start, arg1.end, arg2.start, arg2.end])
        probability[arg2.owner] = np.maximum(both_right, 1e-6) ** self.exponent
        return ranges, probability
