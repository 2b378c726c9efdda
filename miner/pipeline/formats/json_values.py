"""From lines of JSON to typed columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from miner.pipeline.columns import Columns
from miner.pipeline.formats.layout import Block

Record = dict[str, Any]

# All but the surrogates that stand for undecodable bytes.
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_PYTHON_TYPES: dict[pa.DataType, set[type]] = {
    pa.bool_(): {bool},
    pa.int64(): {int},
    pa.float64(): {int, float},
}


def to_block(lines: bytes, first_row: int, count: int, types: dict[str, pa.DataType]) -> Block:
    """Parse `count` whole lines. A blank line is no document; a broken one is marked."""
    rows = np.arange(first_row, first_row + count)
    options = pyarrow.json.ParseOptions(
        explicit_schema=_schema(types), unexpected_field_behavior="ignore"
    )
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines), pyarrow.json.ReadOptions(False, len(lines) + 1), options
        )
    except pa.ArrowInvalid:
        table = None
    # Arrow rejects the whole block for one odd value, and does not say which lines it skipped.
    if table is None or len(table) != count:
        return line_by_line(lines, rows, types)
    return Block(rows, {name: _column(table, name) for name in types})


def line_by_line(lines: bytes, rows: np.ndarray, types: dict[str, pa.DataType]) -> Block:
    split = lines.split(b"\n")[:-1]
    rows = rows[[bool(line.strip()) for line in split]]
    records = [parse(line) for line in split if line.strip()]
    block = Block(rows, {}, np.array([record is None for record in records], bool))
    if None in records:
        block.problem = f"line {rows[records.index(None)] + 1:,} is not a JSON object"
    for name, type in types.items():
        values = [lookup(record or {}, name) for record in records]
        if type not in _PYTHON_TYPES:
            block.columns[name] = pa.array(map(encode, values), pa.large_binary(), size=len(values))
            continue
        for index, value in enumerate(values):
            if value is not None and not _fits(value, type):
                block.problem = f"{name!r} on line {rows[index] + 1:,} is not {type}, so it is null"
                values[index] = None
        block.columns[name] = pa.array(values, type)
    return block


def parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line.decode("utf-8-sig", "surrogateescape"), strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def lookup(record: Record, name: str) -> Any:
    parent, _, rest = name.partition(".")
    if name in record or not isinstance(record.get(parent), dict):
        return record.get(name)
    return lookup(record[parent], rest)


def names(record: Record) -> Iterator[str]:
    for name, value in record.items():
        yield name
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in names(value))


def encode(value: Any) -> bytes | None:
    """A string as its bytes, and any other value as JSON. Half a surrogate pair is one bad byte."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return _LONE_SURROGATE.sub("\udcff", text).encode("utf-8", "surrogateescape")


def infer_types(records: list[Record], columns: Columns) -> dict[str, pa.DataType]:
    present = {name for record in records for name in names(record)}
    types = {}
    for name in present.intersection(columns.wanted):
        values = [value for record in records if (value := lookup(record, name)) is not None]
        fitting = (type for type in _PYTHON_TYPES if all(_fits(value, type) for value in values))
        types[name] = next(fitting, pa.string()) if values else pa.null()
        if name == columns.text and values and all(isinstance(v, list | dict) for v in values):
            types[name] = pa.list_(pa.string()) if isinstance(values[0], list) else pa.struct([])
    return types


def _fits(value: Any, arrow_type: pa.DataType) -> bool:
    limit = 1 << 63 if arrow_type == pa.int64() else 1 << 53
    too_large = isinstance(value, int) and abs(value) >= limit
    return type(value) in _PYTHON_TYPES[arrow_type] and not too_large


def _schema(types: dict[str, pa.DataType]) -> pa.Schema:
    """A dotted name may be one key or a path, so ask for it both ways."""
    fields = {name: type if type in _PYTHON_TYPES else pa.string() for name, type in types.items()}
    children: dict[str, dict[str, pa.DataType]] = {}
    for name, type in types.items():
        parent, dot, rest = name.partition(".")
        if dot and parent not in types:
            children.setdefault(parent, {})[rest] = type
    return pa.schema(fields | {name: pa.struct(_schema(inner)) for name, inner in children.items()})


def _column(table: pa.Table, name: str) -> pa.Array:
    column = table[name].combine_chunks()
    parent, dot, rest = name.partition(".")
    if not dot or not pa.types.is_struct(table[parent].type):
        return column
    return pc.coalesce(column, _column(pa.Table.from_struct_array(table[parent]), rest))
