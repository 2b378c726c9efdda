"""JSON Lines, plain, gzip or zstd.

A position is a byte of the decompressed file, and a range holds the lines that begin in it. A
document's row is its line number from 0.
"""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from miner.pipeline.columns import Columns
from miner.pipeline.files import BadFile, InputFile
from miner.pipeline.formats import json_values
from miner.pipeline.formats.layout import Block, Extent, Survey

_READ_BYTES = 1 << 20
_SAMPLE_READS = 4
_SAMPLE_LINES = 1000
_CODECS = {"gzip": re.compile(r"\.gz(::|$)", re.I), "zstd": re.compile(r"\.zstd?(::|$)", re.I)}


class Reader:
    """Keeps its place, since a compressed file can only be read from its start."""

    def __init__(self, file: InputFile, columns: Columns, kept: dict[str, pa.DataType]) -> None:
        self._file = file
        self._columns = columns
        self._types = dict.fromkeys(columns.wanted, pa.string()) | kept
        self._codec = next((c for c, suffix in _CODECS.items() if suffix.search(file.source)), None)
        self._rewind()

    def survey(self, thorough: bool, limit: int | None) -> Survey:
        """A compressed file's length is measured if `thorough`, and otherwise estimated."""
        self._fill()
        lines = self._lines.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        records = [record for line in lines if (record := json_values.parse(line)) is not None]
        if (head := self._lines.lstrip()) and (not records or head.startswith(b"[")):
            raise BadFile("it is not JSON Lines, with one object on each line")
        texts = (json_values.lookup(record, self._columns.text) for record in records)
        text_bytes = sum(len(json_values.encode(text) or b"") for text in texts)
        text_share = text_bytes / (sum(map(len, lines)) + len(lines))

        length, documents, open_ended = self._length(thorough, limit)
        return Survey(
            [Extent(0, length, int(length * text_share))] if records else [],
            documents if records else 0,
            json_values.infer_types(records, self._columns),
            list(dict.fromkeys(itertools.chain.from_iterable(map(json_values.names, records)))),
            open_ended,
        )

    def read(self, start: int, stop: int) -> Iterator[Block]:
        if start < self._passed:
            self._rewind()
        for _ in self._lines_before(start):
            pass
        for first_row, count, lines in self._lines_before(stop):
            yield json_values.to_block(lines, first_row, count, self._types)

    def _length(self, thorough: bool, limit: int | None) -> tuple[int, int, bool]:
        """The bytes and lines to mine, and whether the file may go on past them."""
        for reads in itertools.count():
            if not self._fill():
                return self._position, self._row, False
            if limit is not None and self._row + len(self._ends) >= limit:
                return self._position + int(self._ends[limit - self._row - 1]), limit, False
            self._take(len(self._ends))
            if limit is None and reads >= _SAMPLE_READS and not (thorough and self._codec):
                break
        scale = self._file.size / (self._raw.tell() if self._codec else self._position)
        return int(self._position * scale), int(self._row * scale), True

    def _lines_before(self, stop: int) -> Iterator[tuple[int, int, bytes]]:
        while self._position < stop and self._fill():
            begun = int(np.searchsorted(self._ends, stop - self._position)) + 1
            count = min(begun, len(self._ends))
            yield self._row, count, self._take(count)
        self._passed = stop

    def _rewind(self) -> None:
        self._raw = self._file.open()
        self._stream = self._raw
        if self._codec and self._file.size:
            buffered = pa.BufferedInputStream(self._raw, _READ_BYTES // 4)
            self._stream = pa.CompressedInputStream(buffered, self._codec)
        self._position: int = 0
        self._row: int = 0
        self._passed = 0
        self._lines = self._partial = b""
        self._ends: np.ndarray = np.empty(0, np.int64)

    def _fill(self) -> bool:
        """Have whole lines in hand, unless the file is at its end."""
        parts = [self._partial]
        while not self._lines:
            data = self._stream.read(_READ_BYTES)
            whole, newline, self._partial = data.rpartition(b"\n")
            if data and not newline:
                parts.append(data)
                continue
            if not data and not any(parts):
                return False
            self._lines = b"".join([*parts, whole, b"\n"])
            self._ends = np.flatnonzero(np.frombuffer(self._lines, np.uint8) == ord("\n")) + 1
        return True

    def _take(self, count: int) -> bytes:
        size = int(self._ends[count - 1])
        taken, self._lines = self._lines[:size], self._lines[size:]
        self._ends = self._ends[count:] - size
        self._position += size
        self._row += count
        return taken
