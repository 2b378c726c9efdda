"""Evaluate XGBoost's trees on byte-valued features.

XGBoost trains them; this kernel predicts, because it is several times faster on small
features and spares each actor the import. It takes 512 rows through a tree at once, as sets
with a bit for each row, so that it asks every node's question once and never branches on a row.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector.vectors import BITS, bits_to_bytes, load, store, trailing_zeros

_WORDS = BITS // 64


@dataclass(frozen=True)
class Features:
    """Named columns of equal length. Numbers are clipped to 0..255; categories lie there."""

    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    categories: dict[str, np.ndarray] = field(default_factory=dict)

    def __or__(self, other: "Features") -> "Features":
        return Features(self.numbers | other.numbers, self.categories | other.categories)

    def take(self, rows: np.ndarray) -> "Features":
        return Features(
            {name: column[rows] for name, column in self.numbers.items()},
            {name: column[rows] for name, column in self.categories.items()},
        )

    def matrix(self) -> np.ndarray:
        """One row of bytes per feature: the numbers, then the categories."""
        columns = [*self.numbers.values(), *self.categories.values()]
        matrix = np.empty((len(columns), len(columns[0])), np.uint8)
        for row, column in zip(matrix, columns, strict=True):
            row[:] = column if column.itemsize == 1 else column.clip(0, 255)
        return matrix


class Forest(NamedTuple):
    """Complete binary trees in heap order: node n has children 2n and 2n + 1, from n = 1.

    They are at most 8 deep.
    """

    feature: np.ndarray  # uint8 [trees, nodes]
    goes_right: np.ndarray  # uint64 [trees, nodes, 4]: one bit for each value of the feature
    leaves: np.ndarray  # float32 [trees, nodes]

    def logits(self, features: Features) -> np.ndarray:
        return _predict(self, features.matrix())


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


@njit(cache=True)
def _plan(forest: Forest, features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's question, as the XOR of sets of the form "this feature is at least that".

    Returns the number of the highest set that each feature and value falls in, which rises with
    both; all nodes' sets, in order; and where each node's begin.
    """
    u = np.uint64
    feature, goes_right = forest.feature.reshape(-1), forest.goes_right.reshape(-1, 4)
    bounds, begins = np.empty(256 * len(feature), np.uint32), np.zeros(len(feature) + 1, np.uint32)
    is_bound = np.zeros(256 * features, np.bool_)
    is_bound[::256] = True
    count = 0
    for node in range(len(feature)):
        carry = u(0)
        for word in range(4):
            bits = goes_right[node, word]
            changes, carry = bits ^ (bits << u(1) | carry), bits >> u(63)
            while changes:
                bounds[count] = 256 * feature[node] + 64 * word + trailing_zeros(changes)
                is_bound[bounds[count]] = True
                changes &= changes - u(1)
                count += 1
        begins[node + 1] = count
    highest = (np.cumsum(is_bound) - 1).astype(np.uint32)
    return highest.reshape(features, 256), highest[bounds[:count]], begins


@njit(cache=True)
def _predict(forest: Forest, matrix: np.ndarray) -> np.ndarray:
    u = np.uint64  # unsigned indexes spare Numba its check for negative ones
    highest, terms, begins = _plan(forest, len(matrix))
    trees, nodes = forest.feature.shape
    depth = int(np.log2(nodes))
    logits = np.zeros(matrix.shape[1], np.float32)
    at_least = np.empty((highest[-1, -1] + 1, _WORDS), np.uint64)
    reaching = np.zeros((2 * nodes, _WORDS), np.uint64)
    reaching[1] = ~u(0)
    turned = np.empty((depth, _WORDS), np.uint64)  # the rows that went right at each level
    leaf = np.empty(BITS, np.uint8)
    no_rows = load(reaching, 0)
    for first in range(0, len(logits), BITS):
        totals = logits[first : first + BITS]
        _fill_sets(at_least, highest, matrix, first, len(totals))
        for tree in range(trees):
            for level in range(depth):
                turning = no_rows
                for node in range(1 << level, 2 << level):
                    right, place = no_rows, u(tree * nodes + node)
                    for term in range(begins[place], begins[place + u(1)]):
                        right = right ^ load(at_least, terms[u(term)] * _WORDS)
                    here = load(reaching, node * _WORDS)
                    right = right & here
                    store(reaching, 2 * node * _WORDS, here ^ right)
                    store(reaching, (2 * node + 1) * _WORDS, right)
                    turning = turning | right
                store(turned, level * _WORDS, turning)
            for word in range(_WORDS):
                path = bits_to_bytes(u(0))
                for level in range(depth):
                    path = path + path - bits_to_bytes(turned[u(level), word])
                store(leaf, 64 * word, path)
            leaves = forest.leaves[tree]
            for row in range(len(totals)):
                totals[row] += leaves[leaf[row]]
    return logits


@njit(cache=True)
def _fill_sets(
    at_least: np.ndarray, highest: np.ndarray, matrix: np.ndarray, first: int, rows: int
) -> None:
    u = np.uint64
    at_least[:] = 0
    for feature in range(len(matrix)):
        values, sets = matrix[feature, first:], highest[feature]
        # Neighbouring rows often share a value, so going across the words avoids waiting on one.
        for bit in range(min(rows, 64)):
            for word in range((rows - bit + 63) >> 6):
                at_least[sets[values[u(64 * word + bit)]], word] |= u(1) << u(bit)
        so_far = load(at_least, sets[255] * _WORDS)
        for lower in range(np.int64(sets[255]) - 1, np.int64(sets[0]) - 1, -1):
            so_far = so_far | load(at_least, lower * _WORDS)
            store(at_least, lower * _WORDS, so_far)
