"""The state of an output folder as it is now, whether or not its run is alive."""

from dataclasses import dataclass
from datetime import UTC, datetime

from miner.errors import MinerError
from miner.pipeline import summary
from miner.pipeline.ledger import Ledger
from miner.pipeline.output import OutputFolder
from miner.pipeline.record import RunRecord, read_record
from miner.pipeline.request import output_url
from miner.pipeline.units import size_of

# A live run saves its record every few seconds.
_SILENT_SECONDS = 60


@dataclass
class Status:
    record: RunRecord
    finished: int
    share: float

    def lines(self) -> list[str]:
        record = self.record
        age = summary.duration(max(_age(record), 0))
        state = f"{record.state}, last heard from {age} ago"
        if record.state == "interrupted":
            state += "; run the same command to resume"
        units = f"{self.share:.1%} of the text, {self.finished:,} of {record.units:,} units"
        return [
            summary.line("State", state),
            summary.line("Progress", units),
            *summary.count_lines(record.counts),
            *summary.time_lines(record.counts.words, record.seconds),
            *(summary.line("Failure", failure) for failure in summary.shortened(record.failures)),
        ]


def read_status(output: str) -> Status:
    """Counts the units committed since the record was saved too. Writes nothing."""
    folder = OutputFolder(output_url(output))
    record = read_record(folder.url)
    if (plan := folder.read_plan()) is None:
        raise MinerError(f"{folder.name} has lost its plan. Mine again into another folder.")
    finished = Ledger(folder, plan, record).finished
    record.failures = list(dict.fromkeys([*record.failures, *record.counts.damaged.values()]))
    was_killed = record.state == "running" and _age(record) > _SILENT_SECONDS
    if was_killed or (record.state == "complete" and len(finished) < record.units):
        record.state = "interrupted"
    sizes = {number: size_of(unit) + 1 for number, unit in plan.units.items()}
    return Status(
        record, len(finished), sum(map(sizes.__getitem__, finished)) / sum(sizes.values())
    )


def _age(record: RunRecord) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(record.updated)).total_seconds()
