"""Cutting the input into units: the pieces of work that are mined, and committed, as one."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from miner.pipeline.formats.layout import END_OF_FILE, Survey

# Opening a file costs about as much as mining this much text.
_FILE_BYTES = 2 << 10
# Bounds the rows of a unit whose texts are tiny or null.
_DOCUMENT_BYTES = 16


class Piece(NamedTuple):
    """Positions `start` to `stop` of a file, which hold about `size` bytes of text."""

    source: str
    start: int
    stop: int
    size: int


Unit = tuple[Piece, ...]


def size_of(unit: Unit) -> int:
    return sum(piece.size for piece in unit)


def text_bytes(surveys: Mapping[str, Survey]) -> int:
    return sum(extent.size for survey in surveys.values() for extent in survey.extents)


def unit_bytes(corpus_bytes: int, encoder_on_cpu: bool) -> int:
    """The text in a unit: little enough to spread a small corpus and to lose little to a fault,
    and enough to keep the files of a large one few. A CPU encoder is a thousand times slower
    than the trees or a GPU. The number of workers plays no part.
    """
    if encoder_on_cpu:
        return min(max(corpus_bytes // 1024, 48 << 10), 512 << 10)
    return min(max(corpus_bytes // 128, 1 << 20), 32 << 20)


def cut_units(surveys: Mapping[str, Survey], target: int) -> list[Unit]:
    """Split large files and pack small ones. Each position falls in exactly one unit."""
    units: list[list[Piece]] = []
    load = 0
    for source in sorted(surveys):
        for piece in _pieces(source, surveys[source], target):
            if not units or load + piece.size > target:
                units.append([])
                load = 0
            unit = units[-1]
            load += piece.size
            if unit and unit[-1].source == source:
                unit[-1] = unit[-1]._replace(stop=piece.stop, size=unit[-1].size + piece.size)
            else:
                unit.append(piece)
                load += _FILE_BYTES
    return [tuple(unit) for unit in units]


def _pieces(source: str, survey: Survey, target: int) -> Iterator[Piece]:
    positions = sum(extent.stop - extent.start for extent in survey.extents)
    for extent in survey.extents:
        length = extent.stop - extent.start
        size = max(extent.size, _DOCUMENT_BYTES * survey.documents * length // positions)
        parts = max(min(-(-size // target), length, survey.documents), 1)
        bounds = [extent.start + length * part // parts for part in range(parts + 1)]
        for start, stop in itertools.pairwise(bounds):
            last = survey.open_ended and stop == survey.extents[-1].stop
            yield Piece(
                source, start, END_OF_FILE if last else stop, size * (stop - start) // length
            )
