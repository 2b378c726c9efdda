"""Reading a unit's documents into one shape, whatever the format and types of its files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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


class DocumentReader:
    """Holds the last file open, since the next unit usually goes on where this one stops."""

    def __init__(self, columns: Columns, kept: dict[str, pa.DataType]) -> None:
        self._columns = columns
        self._kept = kept
        self._open: tuple[InputFile, Reader] | None = None

    def read(self, unit: Unit, files: Mapping[str, InputFile]) -> Documents:
        """A corrupt file gives its rows up to the damage, and is named in the counts."""
        counts = Counts()
        blocks: list[tuple[str, Block]] = []
        for piece in unit:
            blocks += [(piece.source, b) for b in self._blocks(piece, files[piece.source], counts)]

        def gather(name: str, type: pa.DataType) -> pa.Array:
            parts = [_values(source, block, name, type, counts) for source, block in blocks]
            return pa.chunked_array(parts, type).combine_chunks()

        texts, counts.repaired = to_text(gather(self._columns.text, pa.large_binary()))
        lengths = np.array([len(block.rows) for _, block in blocks], np.int64)
        sources = pa.array([source for source, _ in blocks], pa.string())
        sources = sources.take(np.repeat(np.arange(len(blocks)), lengths))
        rows = pa.array(np.concatenate([np.empty(0, np.int64), *(b.rows for _, b in blocks)]))
        ids = to_text(gather(self._columns.id_or_default, pa.large_binary()))[0].cast(pa.string())
        if ids.null_count:
            ids = pc.coalesce(ids, pc.binary_join_element_wise(sources, rows.cast("string"), "#"))
        labels = {"doc_id": ids, "source": sources, "row": rows}
        for name, type in self._kept.items():
            is_text = type == pa.string()
            values = to_text(gather(name, pa.large_binary()))[0] if is_text else gather(name, type)
            labels[output_name(name)] = values.cast(type)
        flags = [
            np.zeros(len(b.rows), bool) if b.malformed is None else b.malformed for _, b in blocks
        ]
        return Documents(
            texts, pa.table(labels), np.concatenate([np.empty(0, bool), *flags]), counts
        )

    def _blocks(self, piece: Piece, file: InputFile, counts: Counts) -> Iterator[Block]:
        # A reader that raised is in no known state, so it is put back only at the end.
        previous, self._open = self._open, None
        try:
            with decoding():
                if previous and previous[0] == file:
                    reader = previous[1]
                else:
                    file.check_unchanged()
                    reader = open_reader(file, self._columns, self._kept)
                for block in reader.read(piece.start, piece.stop):
                    if block.problem:
                        _report(counts, file.source, block.problem)
                    yield block
            self._open = (file, reader)
        except BadFile as error:
            _report(counts, file.source, str(error))


def to_text(values: pa.LargeBinaryArray) -> tuple[pa.LargeStringArray, int]:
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
        value = partition_values(source).get(name)
        values = pa.repeat(pa.scalar(value, pa.string() if value else pa.null()), len(block.rows))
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
