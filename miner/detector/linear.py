"""Linear models over hashed combinations of nearby token attributes."""

from typing import NamedTuple

import numpy as np
from numba import njit

from miner.detector.vectors import BITS, load, load_widened, store
from miner.text.segments import Segments

ATTRIBUTES = (
    *("none", "word", "usual", "form", "suffix2", "suffix3", "suffix4", "initial"),
    *("class", "verb_before", "verb_after", "ahead", "behind", "next_verb_word"),
)
WEIGHT_STEP = 1 / 32  # weights are stored as int8 multiples of this
LANES = BITS // 16  # outputs that are summed at once

_REACH = 3  # how far a template may look; as many blank rows separate sentences
_BLOCK = 256  # tokens whose slots and sums stay in the L1 cache


class Context:
    """A table of token attributes in which no template sees past its own sentence."""

    def __init__(self, segments: Segments) -> None:
        count, sentences = len(segments.sentence), len(segments.document)
        self.rows = np.arange(count, dtype=np.int32) + _REACH * (segments.sentence + 1)
        self.table = np.zeros((len(ATTRIBUTES), count + _REACH * (sentences + 1)), np.uint32)

    def fill(self, **attributes: np.ndarray) -> None:
        for name, values in attributes.items():
            _scatter(self.table[ATTRIBUTES.index(name)], self.rows, values)

    def slots(self, templates: np.ndarray, tokens: np.ndarray, size: int) -> np.ndarray:
        """For each token and template, a row in a weight table of `size`, a power of two."""
        slots = np.empty((len(templates), len(tokens)), np.uint32)
        _hash(self.table, self.rows[tokens], templates, size, slots)
        return np.ascontiguousarray(slots.T)


def parse_templates(text: str) -> np.ndarray:
    """From terms such as `word@-1+class`: up to three attributes, each at an offset."""
    templates = np.zeros((len(text.split()), 3), np.int64)
    for template, terms in zip(templates, text.split(), strict=True):
        for place, term in enumerate(terms.split("+")):
            name, _, offset = term.partition("@")
            template[place] = int(offset or 0) * len(ATTRIBUTES) + ATTRIBUTES.index(name)
    return templates


class Linear(NamedTuple):
    templates: np.ndarray
    weights: np.ndarray  # int8 [slots, outputs]

    def logits(self, context: Context, tokens: np.ndarray) -> np.ndarray:
        """One row per token; a model with one output gives a flat array."""
        sums = _sums(self, context.table, context.rows[tokens])
        return (sums[:, 0] if sums.shape[1] == 1 else sums) * np.float32(WEIGHT_STEP)

    def best(self, context: Context, tokens: np.ndarray) -> np.ndarray:
        """The index of each token's highest output."""
        return _argmax(_sums(self, context.table, context.rows[tokens]))


@njit(cache=True)
def _scatter(column: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for token in range(len(rows)):
        column[np.uint32(rows[token])] = values[token]


@njit(cache=True)
def _hash(
    table: np.ndarray, rows: np.ndarray, templates: np.ndarray, size: int, slots: np.ndarray
) -> None:
    """Write the slots, one row per template."""
    u = np.uint64  # unsigned indexes spare Numba its check for negative ones
    cells, shift = table.reshape(-1), u(64 - int(np.log2(size)))
    first, second, third = u(0x9E3779B97F4A7C15), u(0xC2B2AE3D27D4EB4F), u(0x165667B19E3779F9)
    for template in range(len(templates)):
        a = _shift(table, templates[template, 0])
        b = _shift(table, templates[template, 1])
        c = _shift(table, templates[template, 2])
        for token in range(len(rows)):
            row = rows[token]
            key = (u(cells[u(row + a)]) << u(8) | u(template)) * first
            if b:
                key += u(cells[u(row + b)]) * second
            if c:
                key += u(cells[u(row + c)]) * third
            slots[template, token] = key >> shift


@njit(inline="always")
def _shift(table: np.ndarray, term: int) -> int:
    """From a token's row to the cell that a template's term reads."""
    return term % len(table) * table.shape[1] + term // len(table)


@njit(cache=True)
def _sums(model: Linear, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    templates, weights = model
    outputs = weights.shape[1]
    in_vectors = outputs - outputs % LANES
    sums = np.zeros((len(rows), outputs), np.int16)
    slots = np.empty((len(templates), _BLOCK), np.uint32)
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        _hash(table, block, templates, len(weights), slots)
        for output in range(0, in_vectors, LANES):
            for token in range(len(block)):
                at = (first + token) * outputs + output
                vector = load(sums, at)
                for template in range(len(templates)):
                    row = slots[template, token] * outputs
                    vector = vector + load_widened(weights, row + output)
                store(sums, at, vector)
        for output in range(in_vectors, outputs):
            for token in range(len(block)):
                total = 0
                for template in range(len(templates)):
                    total += weights[slots[template, token], output]
                sums[first + token, output] = total
    return sums


@njit(cache=True)
def _argmax(sums: np.ndarray) -> np.ndarray:
    """With the index in the low byte it is a plain maximum, which needs no branch."""
    best = np.empty(len(sums), np.uint8)
    for token in range(len(sums)):
        highest = np.int32(-(1 << 31))
        for output in range(sums.shape[1]):
            highest = max(highest, np.int32(sums[token, output] << 8 | 255 - output))
        best[token] = 255 - (highest & 255)
    return best
