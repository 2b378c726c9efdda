"""The documents of a run, read again from its input files."""

from collections.abc import Collection, Iterator

import pyarrow as pa

from miner.errors import MinerError
from miner.pipeline.columns import Columns
from miner.pipeline.documents import DocumentReader
from miner.pipeline.output import OutputFolder
from miner.pipeline.record import read_record


def read_sources(output: str, sources: Collection[str] | None = None) -> Iterator[pa.Table]:
    """Tables of `source`, `row` and `text`, exactly as the offsets in `output` refer to them.

    Each table holds the documents of one finished unit, and so of one output file, in order; a
    unit is at most a few tens of megabytes. `text` is null where the input is. `sources` limits
    the files read. Raises MinerError before the first table if a file is missing or has changed.
    """
    record = read_record(output)
    folder = OutputFolder(output.rstrip("/"))
    if (plan := folder.read_plan()) is None:
        raise MinerError(f"{folder.name} has lost its plan, so its inputs cannot be read again.")
    units = [
        tuple(piece for piece in plan.units[number] if sources is None or piece.source in sources)
        for number in sorted(folder.finished(plan))
    ]
    for source in sorted({piece.source for unit in units for piece in unit}):
        plan.files[source].check_unchanged()
    reader = DocumentReader(Columns(record.columns.text), {})
    for unit in filter(None, units):
        documents = reader.read(unit, plan.files)
        yield documents.labels.select(["source", "row"]).append_column("text", documents.texts)
