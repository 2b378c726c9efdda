"""Reading a unit's documents into one shape, whatever the format and types of its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.pipeline import storage
from miner.pipeline.columns import Columns, output_name, partition_values, plain_type
from miner.pipeline.counts import Counts
from miner.pipeline.files import BadFile, InputFile
from miner.pipeline.formats.layout import Block
from miner.pipeline.formats.opening import Reader, decoding, open_reader
from miner.pipeline.units import Piece, Unit


@dataclass
class Documents:
    """`labels` has doc_id, source, row and the kept columns, for each of `texts`."""

    texts: pa.LargeStringArray
    labels: pa.Table
    malformed: np.ndarray
    counts: Counts


class _Reading(NamedTuple):
    blocks: list[Block]
    problem: str | None


class DocumentReader:
    """Holds the last file open, since the next unit usually goes on where this one stops."""

    def __init__(self, columns: Columns, kept: dict[str, pa.DataType]) -> None:
        self._columns = columns
        self._kept = kept
        self._open: dict[InputFile, Reader] = {}

    def read(self, unit: Unit, files: Mapping[str, InputFile]) -> Documents:
        """A corrupt file gives its rows up to the damage, and is named in the counts."""
        remote = len(unit) > 1 and not storage.is_local(unit[0].source)
        earlier, self._open = self._open, {}

        def read_piece(piece: Piece) -> _Reading:
            file = files[piece.source]
            return self._read(piece, file, earlier.pop(file, None), stay_open=piece is unit[-1])

        counts = Counts()
        blocks: list[tuple[str, Block]] = []
        readings = storage.map_requests(read_piece, unit, remote)
        for piece, reading in zip(unit, readings, strict=True):
            blocks += [(piece.source, block) for block in reading.blocks]
            if reading.problem:
                _report(counts, piece.source, reading.problem)
        return self._joined(blocks, counts)

    def _read(
        self, piece: Piece, file: InputFile, reader: Reader | None, stay_open: bool
    ) -> _Reading:
        blocks: list[Block] = []
        try:
            with decoding():
                if reader is None:
                    file.check_unchanged()
                    reader = open_reader(file, self._columns, self._kept)
                blocks.extend(reader.read(piece.start, piece.stop))
        except BadFile as error:
            return _Reading(blocks, str(error))  # The reader is in no known state.
        if stay_open:
            self._open[file] = reader
        return _Reading(blocks, next((block.problem for block in blocks if block.problem), None))

    def _joined(self, blocks: list[tuple[str, Block]], counts: Counts) -> Documents:
        def gather(name: str, type: pa.DataType) -> pa.Array:
            parts = [_values(source, block, name, type, counts) for source, block in blocks]
            return pa.chunked_array(parts, type).combine_chunks()

        def gather_strings(name: str) -> pa.StringArray:
            return _to_text(gather(name, pa.large_binary()))[0].cast(pa.string())

        lengths = np.array([len(block.rows) for _, block in blocks], np.int64)
        sources = pa.array([source for source, _ in blocks], pa.string())
        sources = sources.take(np.repeat(np.arange(len(blocks)), lengths))
        rows = pa.array(np.concatenate([np.empty(0, np.int64), *(b.rows for _, b in blocks)]))
        ids = gather_strings(self._columns.id_or_default)
        if ids.null_count:
            ids = pc.coalesce(ids, pc.binary_join_element_wise(sources, rows.cast("string"), "#"))
        labels = {"doc_id": ids, "source": sources, "row": rows}
        for name, type in self._kept.items():
            is_text = type == pa.string()
            labels[output_name(name)] = gather_strings(name) if is_text else gather(name, type)

        texts, counts.repaired = _to_text(gather(self._columns.text, pa.large_binary()))
        flags = [np.full(len(block.rows), block.malformed) for _, block in blocks]
        malformed = np.concatenate([np.empty(0, bool), *flags])
        return Documents(texts, pa.table(labels), malformed, counts)


def _to_text(values: pa.LargeBinaryArray) -> tuple[pa.LargeStringArray, int]:
    """Valid UTF-8, and the number of values in which something had to be replaced."""
    try:
        return values.cast(pa.large_string()), 0
    except pa.ArrowInvalid:
        raw = values.to_pylist()
        texts = [None if value is None else value.decode("utf-8", "replace") for value in raw]
        repaired = sum(t is not None and t.encode() != r for t, r in zip(texts, raw, strict=True))
        return pa.array(texts, pa.large_string()), repaired


def _values(source: str, block: Block, name: str, type: pa.DataType, counts: Counts) -> pa.Array:
    """A column as `type`, where large_binary stands for text that has yet to be validated."""
    values = block.columns.get(name)
    if values is None or values.null_count == len(values):
        if (value := partition_values(source).get(name)) is None:
            return pa.nulls(len(block.rows), type)
        values = pa.repeat(value, len(block.rows))
    if type == pa.large_binary() and plain_type(values.type) not in (pa.string(), pa.binary()):
        values = _spelled(values)
    try:
        return values.cast(type)
    except pa.ArrowException:
        _report(counts, source, f"column {name!r} does not fit {type}, so it is null")
        return pa.nulls(len(values), type)


def _spelled(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):
        return pa.nulls(len(values), pa.string())
    if isinstance(values.type, pa.BaseExtensionType) or pa.types.is_fixed_size_binary(values.type):
        # Arrow has no cast that spells out a UUID or a hash.
        objects = values.to_pylist()
        spelled = [v.hex() if isinstance(v, bytes) else v and str(v) for v in objects]
        return pa.array(spelled, pa.string())
    return values.cast(pa.string())


def _report(counts: Counts, source: str, problem: str) -> None:
    counts.damaged.setdefault(source, f"Cannot mine all of {source}: {problem}.")
