"""Plain text files. Each is one document, at position 0."""

import codecs
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from miner.pipeline.columns import Columns
from miner.pipeline.files import InputFile
from miner.pipeline.formats.layout import Block, Extent, Survey

# Far past the size at which a document is skipped, so the rest need never be in memory.
_MOST_BYTES = 256 << 20


class Reader:
    def __init__(self, file: InputFile, columns: Columns, kept: dict[str, pa.DataType]) -> None:
        self._file = file
        self._text = columns.text

    def survey(self, thorough: bool, limit: int | None) -> Survey:
        return Survey([Extent(0, 1, self._file.size)], 1, {self._text: pa.string()}, [self._text])

    def read(self, start: int, stop: int) -> Iterator[Block]:
        with self._file.open() as stream:
            data = stream.read(min(self._file.size, _MOST_BYTES))
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16", "replace").encode()
        yield Block(np.zeros(1, np.int64), {self._text: pa.array([data], pa.large_binary())})
