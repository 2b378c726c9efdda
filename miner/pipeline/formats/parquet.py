"""Parquet files. A position is a row number."""

import bisect
import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from miner.pipeline.columns import Columns, holds_text
from miner.pipeline.files import BadFile, InputFile
from miner.pipeline.formats.layout import Block, Extent, Survey

_BUFFER_BYTES = 4 << 20
_BATCH_ROWS = 512
_SAMPLE_ROWS = 32


class Reader:
    """Keeps its place, so consecutive ranges of one large row group decode it only once."""

    def __init__(self, file: InputFile, columns: Columns, kept: dict[str, pa.DataType]) -> None:
        self._text = columns.text
        self._file = pq.ParquetFile(
            file.open(),
            buffer_size=min(_BUFFER_BYTES, file.size),
            pre_buffer=False,
            page_checksum_verification=True,
        )
        self._fields = dict(_fields(list(self._file.schema_arrow)))
        self._wanted = [name for name in columns.wanted if name in self._fields]
        footer = self._file.metadata
        self._groups = [footer.row_group(group) for group in range(footer.num_row_groups)]
        self._starts = [0, *itertools.accumulate(group.num_rows for group in self._groups)]
        self._batches: Iterator[pa.RecordBatch] = iter(())
        self._batch = pa.record_batch({})
        self._first = self._group = -1

    def survey(self, thorough: bool, limit: int | None) -> Survey:
        types = {name: self._fields[name][1] for name in self._wanted}
        rows = min(self._starts[-1], limit or self._starts[-1])
        survey = Survey([], rows, types, list(self._fields))
        if not rows or self._text not in types or not holds_text(types[self._text]):
            return survey
        sizes = [self._text_bytes(group) for group in range(len(self._groups))]
        # Footers count a repeated text once, so a small file can hold far more than they say.
        if self._starts[-1] > _SAMPLE_ROWS and (thorough or sum(sizes) < 64 << 20):
            blocks = self.read(0, _SAMPLE_ROWS)
            texts = [block.columns[self._text].cast(pa.large_binary()) for block in blocks]
            lengths = pc.binary_length(pa.chunked_array(texts)).fill_null(0)
            typical = int(np.median(lengths.to_numpy()))
            if typical * self._starts[-1] > 4 * sum(sizes):
                sizes = [typical * group.num_rows for group in self._groups]
        for (start, stop), size in zip(itertools.pairwise(self._starts), sizes, strict=True):
            if start < (end := min(stop, rows)):
                survey.extents.append(Extent(start, end, size * (end - start) // (stop - start)))
        return survey

    def read(self, start: int, stop: int) -> Iterator[Block]:
        stop = min(stop, self._starts[-1])
        while start < stop:
            self._move_to(start)
            batch = self._batch.slice(start - self._first, stop - start)
            columns = {name: _column(batch, self._fields[name][0]) for name in self._wanted}
            yield Block(np.arange(start, start + len(batch)), columns)
            start += len(batch)

    def _move_to(self, row: int) -> None:
        group = bisect.bisect_right(self._starts, row) - 1
        if group != self._group or row < self._first:
            rows = _BUFFER_BYTES * self._groups[group].num_rows // (self._text_bytes(group) + 1)
            self._batches = self._file.iter_batches(
                min(max(rows, 1), _BATCH_ROWS), [group], self._wanted, use_threads=False
            )
            self._group, self._first, self._batch = group, self._starts[group], pa.record_batch({})
        while row >= self._first + len(self._batch):
            self._first += len(self._batch)
            if (batch := next(self._batches, None)) is None:
                raise BadFile(f"it ends at row {self._first:,}, before its footer says")
            self._batch = batch

    def _text_bytes(self, group: int) -> int:
        chunks = map(self._groups[group].column, range(self._groups[group].num_columns))
        return next(c.total_uncompressed_size for c in chunks if c.path_in_schema == self._text)


def _fields(
    fields: list[pa.Field], parents: tuple[str, ...] = ()
) -> Iterator[tuple[str, tuple[tuple[str, ...], pa.DataType]]]:
    """Each column and each field of a struct, by dotted name, with its path and type."""
    for field in fields:
        path = (*parents, field.name)
        yield ".".join(path), (path, field.type)
        if pa.types.is_struct(field.type):
            yield from _fields(list(field.type), path)


def _column(batch: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
    column = batch.column(path[0])
    return pc.struct_field(column, list(path[1:])) if path[1:] else column
