"""Evaluate XGBoost's trees on byte-valued features.

XGBoost trains them; this kernel predicts, because it is several times faster on small
features and spares each actor the import.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numba import njit

_BLOCK = 256  # rows that go through all the trees together, so that they stay in the L1 cache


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
    """Complete binary trees in heap order: node n has children 2n and 2n + 1, from n = 1."""

    feature: np.ndarray  # uint8 [trees, nodes]
    goes_right: np.ndarray  # uint64 [trees, nodes, 4]: one bit for each value of the feature
    leaves: np.ndarray  # float32 [trees, nodes]

    def logits(self, features: Features) -> np.ndarray:
        return _predict(self, features.matrix())


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


@njit(cache=True)
def _predict(forest: Forest, matrix: np.ndarray) -> np.ndarray:
    trees, nodes = forest.feature.shape
    depth = int(np.log2(nodes))
    logits = np.zeros(matrix.shape[1], np.float32)
    block = np.zeros((len(matrix), _BLOCK), np.uint8)
    values = block.reshape(-1)
    position = np.empty(_BLOCK, np.uint32)
    # Unsigned indexes spare Numba its check for negative ones.
    u = np.uint64
    for first in range(0, len(logits), _BLOCK):
        totals = logits[first : first + _BLOCK]
        rows = u(len(totals))
        for column in range(len(matrix)):
            source = matrix[column, first:]
            for row in range(rows):
                block[column, row] = source[row]
        for tree in range(trees):
            feature, leaves = forest.feature[tree], forest.leaves[tree]
            goes_right = forest.goes_right[tree].reshape(-1)
            position[:] = 1
            for _ in range(depth):
                for row in range(rows):
                    node = u(position[row])
                    value = u(values[u(feature[node]) * u(_BLOCK) + u(row)])
                    bits = goes_right[node * u(4) + (value >> u(6))]
                    position[row] = node * u(2) + (bits >> (value & u(63)) & u(1))
            for row in range(rows):
                totals[row] += leaves[u(position[row]) - u(nodes)]
    return logits
