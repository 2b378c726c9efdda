"""Keeping the run record in step with the files that are in the output folder."""

import itertools
from collections.abc import Iterable
from datetime import UTC, datetime

from miner.pipeline.counts import Counts
from miner.pipeline.output import OutputFolder
from miner.pipeline.plan import Plan
from miner.pipeline.record import RunRecord


class Ledger:
    """The part files are the truth. The record only saves reading all their footers again."""

    def __init__(self, folder: OutputFolder, plan: Plan, record: RunRecord) -> None:
        self.folder = folder
        self.plan = plan
        self.record = record
        self.finished = {number for span in record.finished for number in range(*span)}
        self.catch_up()

    def catch_up(self) -> None:
        present = self.folder.finished(self.plan)
        if self.record.tag != self.plan.tag or not self.finished <= present:
            self.finished, self.record.counts = set(), Counts()
        self.record.counts.add(self.folder.read_counts(self.plan.tag, present - self.finished))
        self.finished = present
        self.record.finished = _spans(present)
        self.record.tag = self.plan.tag
        self.record.units = len(self.plan.units)
        self.record.inputs = list(self.plan.files.values())

    def add(self, number: int, counts: Counts) -> None:
        self.finished.add(number)
        self.record.counts.add(counts)

    def save(self, state: str) -> None:
        self.record.state = state
        self.record.updated = now()
        self.record.finished = _spans(self.finished)
        self.record.save(self.folder.url)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _spans(numbers: Iterable[int]) -> list[list[int]]:
    runs = itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    return [[run[0][1], run[-1][1] + 1] for run in (list(pairs) for _, pairs in runs)]
