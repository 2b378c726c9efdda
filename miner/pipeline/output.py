"""The output folder: its plan, and the two files that each unit commits."""

import json
import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.parquet as pq

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.counts import Counts
from miner.pipeline.files import BadFile
from miner.pipeline.formats.opening import decoding
from miner.pipeline.plan import Plan

DOCUMENTS_FOLDER = "_documents"
PLAN_FOLDER = "_plan"
_COUNTS_KEY = "discourse_miner.counts"
_PART = re.compile(r"part-([0-9a-f]{8})-(\d+)\.parquet")
_PLAN = re.compile(r"(\d+)\.json")


def encode(table: pa.Table, counts: Counts | None = None) -> bytes:
    """A Parquet file. The counts go in its footer, outside the schema, which all files share."""
    repeating = [name for name in table.column_names if not name.startswith(("arg1", "arg2"))]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=repeating,
        write_statistics=repeating,
    ) as writer:
        writer.write_table(table)
        if counts is not None:
            writer.add_key_value_metadata({_COUNTS_KEY: json.dumps(vars(counts))})
    return sink.getvalue().to_pybytes()


class OutputFolder:
    """There are no locks to go stale. Each version of the plan can be created only once, and two
    runs that share a plan write the same rows to the same names.
    """

    def __init__(self, url: str) -> None:
        self.url = url
        self.name = storage.public(url)

    def plan_url(self, version: int) -> str:
        return f"{self.url}/{PLAN_FOLDER}/{version:06}.json"

    def plan_version(self) -> int:
        """0 if there is no plan."""
        return max(self._plan_versions(), default=0)

    def read_plan(self) -> Plan | None:
        if not (version := self.plan_version()):
            return None
        try:
            return Plan.from_json(storage.read_bytes(self.plan_url(version)))
        except (ValueError, TypeError, KeyError):
            name = storage.public(self.plan_url(version))
            raise MinerError(f"The plan {name} is damaged. Choose another output.") from None

    def save_plan(self, plan: Plan) -> None:
        """Raise MinerError if another run has just saved a plan that differs from this one."""
        storage.write_atomically(self.plan_url(plan.version), plan.to_json(), replace=False)
        if self.read_plan() != plan:
            raise MinerError(f"Another run has just started on {self.name}. Let it finish.")
        for version in self._plan_versions():
            if version < plan.version:
                storage.remove(self.plan_url(version))

    def check_free(self) -> None:
        """Refuse a folder where readers would take other Parquet files for mined ones."""
        if others := sorted(n for n in storage.list_names(self.url) if n.endswith(".parquet")):
            raise MinerError(
                f"{self.name} already holds {others[0]}, which is no part of a run there. "
                "Choose another output."
            )

    def commit(self, tag: str, number: int, relations: bytes, documents: bytes) -> None:
        """The relations go last: their file marks the unit as finished."""
        name = _part_name(tag, number)
        storage.write_atomically(f"{self.url}/{DOCUMENTS_FOLDER}/{name}", documents)
        storage.write_atomically(f"{self.url}/{name}", relations)

    def finished(self, plan: Plan) -> set[int]:
        relations, documents = (set(storage.list_names(url)) for url in self._part_folders())
        both = relations & documents
        return {number for number in plan.units if _part_name(plan.tag, number) in both}

    def read_counts(self, tag: str, numbers: Collection[int]) -> Counts:
        def read(number: int) -> Counts:
            url = f"{self.url}/{_part_name(tag, number)}"
            try:
                with decoding(), storage.RetryingFile(url) as file:
                    footer = pq.read_metadata(file).metadata
                return Counts.from_json(json.loads(footer[_COUNTS_KEY.encode()]))
            except (BadFile, KeyError):
                raise MinerError(
                    f"{storage.public(url)} is not as it was written. Remove it and run again."
                ) from None

        total = Counts()
        for counts in storage.map_requests(read, sorted(numbers), not storage.is_local(self.url)):
            total.add(counts)
        return total

    def sweep(self, plan: Plan, temporary_files: bool = False) -> None:
        """Remove the files of units that `plan` has replaced, and nothing that others wrote."""

        def is_stale(name: str) -> bool:
            if not (part := _PART.fullmatch(name)):
                return temporary_files and name.endswith(storage.TEMPORARY_SUFFIX)
            dropped = int(part[2]) < plan.next_number and int(part[2]) not in plan.units
            return part[1] in plan.earlier_tags or (part[1] == plan.tag and dropped)

        for folder in self._part_folders():
            stale = [f"{folder}/{name}" for name in storage.list_names(folder) if is_stale(name)]
            storage.map_requests(storage.remove, stale, not storage.is_local(self.url))

    def _part_folders(self) -> tuple[str, str]:
        return self.url, f"{self.url}/{DOCUMENTS_FOLDER}"

    def _plan_versions(self) -> list[int]:
        names = storage.list_names(f"{self.url}/{PLAN_FOLDER}")
        return [int(match[1]) for name in names if (match := _PLAN.fullmatch(name))]


def _part_name(tag: str, number: int) -> str:
    return f"part-{tag}-{number:06}.parquet"
