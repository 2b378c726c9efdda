"""A small sample that stands for a whole corpus."""

import bisect
import itertools
from collections.abc import Mapping

from miner.pipeline.formats.layout import Survey
from miner.pipeline.units import Piece


def spread_sample(surveys: Mapping[str, Survey], points: int, point_bytes: int) -> list[Piece]:
    """Pieces of about `point_bytes`, evenly spaced through the text, with no overlap.

    A piece is at least as long as an average document, and `size` is what it should hold.
    """
    extents = [(source, extent) for source in sorted(surveys) for extent in surveys[source].extents]
    ends = list(itertools.accumulate(extent.size + 1 for _, extent in extents))
    pieces: list[Piece] = []
    for point in range(points if extents else 0):
        byte = ends[-1] * (2 * point + 1) // (2 * points)
        index = bisect.bisect_right(ends, byte)
        source, extent = extents[index]
        survey, length, size = surveys[source], extent.stop - extent.start, extent.size + 1
        document = -(-survey.extents[-1].stop // survey.documents)
        width = max(length * point_bytes // size, document)
        middle = extent.stop - (ends[index] - byte) * length // size
        start = max(min(middle - width // 2, extent.stop - width), extent.start)
        if pieces and pieces[-1].source == source:
            start = max(start, pieces[-1].stop)
        if start < (stop := min(start + width, extent.stop)):
            pieces.append(Piece(source, start, stop, extent.size * (stop - start) // length))
    return pieces
