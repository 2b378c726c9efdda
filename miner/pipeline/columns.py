"""The input columns that a run reads, and their types in the output."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import pyarrow as pa

from miner.errors import MinerError
from miner.schema import DOCUMENTS, RELATIONS

_DEFAULT_ID = "id"
_OURS = {*RELATIONS.names, *DOCUMENTS.names}
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_BYTE_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass(frozen=True)
class Columns:
    """A name may be a path such as `a.b`. With no `id`, a column called id is used if it exists."""

    text: str = "text"
    id: str | None = None
    keep: tuple[str, ...] = ()

    @property
    def id_or_default(self) -> str:
        return self.id or _DEFAULT_ID

    @property
    def wanted(self) -> list[str]:
        return list(dict.fromkeys([self.text, self.id_or_default, *self.keep]))

    def check(self) -> None:
        if self.text in self.keep:
            raise MinerError(
                f"--keep {self.text} would repeat a whole document on each of its relations. "
                "Join on `source` and `row` instead."
            )
        names = [output_name(name).lower() for name in self.keep]
        if len(set(names)) < len(names):
            raise MinerError("Two kept columns would have the same name. Keep only one of them.")


def output_name(column: str) -> str:
    """A kept column gets a prefix if its name is taken. DuckDB and Spark ignore case."""
    return f"input_{column}" if column.lower() in _OURS else column


def holds_text(type: pa.DataType) -> bool:
    return plain_type(type) in (pa.string(), pa.binary(), pa.null())


def plain_type(type: pa.DataType) -> pa.DataType:
    """One type for the many layouts that writers give to the same values."""
    if pa.types.is_dictionary(type):
        return plain_type(type.value_type)
    if type in _TEXT_TYPES:
        return pa.string()
    return pa.binary() if type in _BYTE_TYPES else type


def common_type(column: str, types: Sequence[pa.DataType]) -> pa.DataType:
    """The type that holds a kept column's values from every file."""
    distinct = sorted({plain_type(type) for type in types}, key=str)
    schemas = [pa.schema({column: type}) for type in distinct]
    try:
        common = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        if any(pa.types.is_nested(type) for type in distinct):
            raise MinerError(
                f"Column {column!r} is {distinct[0]} in one file and {distinct[-1]} in another. "
                "Mine those files apart, or leave the column out."
            ) from None
        return pa.string()
    return pa.string() if common == pa.null() else common


def partition_values(source: str) -> dict[str, str | None]:
    """The columns that a Hive layout keeps in folder names, as in `lang=en/part-0.parquet`."""
    pairs = (folder.split("=", 1) for folder in source.split("/")[:-1] if "=" in folder)
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in pairs
    }
