"""Linear models over hashed combinations of nearby token attributes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from miner.text.segments import Segments

ATTRIBUTES = (
    *("none", "word", "usual", "form", "suffix2", "suffix3", "suffix4", "initial"),
    *("class", "verb_before", "verb_after", "ahead", "behind", "next_verb_word"),
)
WEIGHT_STEP = 1 / 32  # weights are stored as int8 multiples of this

_REACH = 3  # how far a template may look; as many blank rows separate sentences
_BLOCK = 4096


class Context:
    """A table of token attributes in which no template sees past its own sentence."""

    def __init__(self, segments: Segments) -> None:
        count, sentences = len(segments.sentence), len(segments.document)
        self.rows = np.arange(count, dtype=np.int32) + _REACH * (segments.sentence + 1)
        self.table = np.zeros((count + _REACH * (sentences + 1), len(ATTRIBUTES)), np.uint32)

    def fill(self, **attributes: np.ndarray) -> None:
        columns = np.array([ATTRIBUTES.index(name) for name in attributes])
        values = tuple(column.astype(np.uint32, copy=False) for column in attributes.values())
        _scatter(self.table, self.rows, columns, values)

    def slots(self, templates: np.ndarray, tokens: np.ndarray, size: int) -> np.ndarray:
        """For each token and template, a row in a weight table of `size`, a power of two."""
        return _slots(self.table.reshape(-1), self.rows[tokens], templates, size.bit_length() - 1)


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
    weights: np.ndarray  # int8 [slots, outputs]; one output, or a multiple of eight

    def logits(self, context: Context, tokens: np.ndarray) -> np.ndarray:
        """One row per token; a model with one output gives a flat array."""
        return np.concatenate(list(self._blocks(context, tokens))) * np.float32(WEIGHT_STEP)

    def best(self, context: Context, tokens: np.ndarray) -> np.ndarray:
        """The index of each token's highest output."""
        blocks = self._blocks(context, tokens)
        return np.concatenate([block.argmax(1).astype(np.uint8) for block in blocks])

    def _blocks(self, context: Context, tokens: np.ndarray) -> Iterator[np.ndarray]:
        for first in range(0, len(tokens) or 1, _BLOCK):
            slots = context.slots(self.templates, tokens[first : first + _BLOCK], len(self.weights))
            if self.weights.shape[1] == 1:
                yield _sum_values(self.weights[:, 0], slots)
            else:
                yield _sum_rows(self.weights.view(np.uint64), slots)


@njit(cache=True)
def _scatter(
    table: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: tuple[np.ndarray, ...]
) -> None:
    for first in range(0, len(rows), 512):  # a stretch of the table that the L1 cache holds
        places = rows[first : first + 512]
        for index, column in enumerate(columns):
            source = values[index][first:]
            for token in range(len(places)):
                table[np.uint64(places[token]), np.uint64(column)] = source[token]


@njit(cache=True)
def _slots(table: np.ndarray, rows: np.ndarray, templates: np.ndarray, bits: int) -> np.ndarray:
    u = np.uint64
    slots = np.empty((len(rows), len(templates)), np.uint32)
    for token in range(len(rows)):
        at = np.int64(rows[token]) * len(ATTRIBUTES)
        for template in range(len(templates)):
            key = (
                (u(table[u(at + templates[template, 0])]) << u(8) | u(template))
                * u(0x9E3779B97F4A7C15)
                + u(table[u(at + templates[template, 1])]) * u(0xC2B2AE3D27D4EB4F)
                + u(table[u(at + templates[template, 2])]) * u(0x165667B19E3779F9)
            )
            slots[token, template] = key >> u(64 - bits)
    return slots


@njit(cache=True)
def _sum_values(weights: np.ndarray, slots: np.ndarray) -> np.ndarray:
    sums = np.empty(len(slots), np.int32)
    for token in range(len(slots)):
        total = 0
        for template in range(slots.shape[1]):
            total += weights[slots[token, template]]
        sums[token] = total
    return sums


@njit(cache=True)
def _sum_rows(packed: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Add eight int8 weights at a time, as the even and the odd bytes of a 64-bit word."""
    u = np.uint64
    to_unsigned, even_bytes = u(0x8080808080808080), u(0x00FF00FF00FF00FF)
    sums = np.empty((len(slots), 8 * packed.shape[1]), np.int32)
    excess = 128 * slots.shape[1]
    for token in range(len(slots)):
        for word in range(packed.shape[1]):
            even = odd = u(0)
            for template in range(slots.shape[1]):
                eight = packed[slots[token, template], word] ^ to_unsigned
                even += eight & even_bytes
                odd += eight >> u(8) & even_bytes
            for lane in range(4):
                at = u(8 * word + 2 * lane)
                sums[token, at] = np.int64(even >> u(16 * lane) & u(0xFFFF)) - excess
                sums[token, at + u(1)] = np.int64(odd >> u(16 * lane) & u(0xFFFF)) - excess
    return sums
