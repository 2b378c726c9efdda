"""Choosing a file's reader, and telling a corrupt file from a failing store."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from miner.pipeline.columns import Columns
from miner.pipeline.files import BadFile, InputFile
from miner.pipeline.formats import jsonl, parquet, txt
from miner.pipeline.storage import first_line

Reader = parquet.Reader | jsonl.Reader | txt.Reader
_READERS: dict[str, type[Reader]] = {
    "parquet": parquet.Reader,
    "jsonl": jsonl.Reader,
    "txt": txt.Reader,
}


def open_reader(file: InputFile, columns: Columns, kept: dict[str, pa.DataType]) -> Reader:
    return _READERS[file.format](file, columns, kept)


@contextmanager
def decoding() -> Iterator[None]:
    """Turn a decoder's error into BadFile. A StorageError passes through Arrow unchanged."""
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadFile(first_line(error)) from None
