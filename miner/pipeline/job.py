"""A whole run: prepare, mine the units that are not finished, and close the record."""

import contextlib
import time
from dataclasses import dataclass, field

from miner.errors import MinerError
from miner.pipeline import summary
from miner.pipeline.crew import Crew, hire
from miner.pipeline.ledger import Ledger
from miner.pipeline.output import OutputFolder
from miner.pipeline.preparation import prepare
from miner.pipeline.progress import Progress, say
from miner.pipeline.record import RunRecord
from miner.pipeline.request import Request, output_url
from miner.pipeline.tasks import Assignment, Destination, Task
from miner.pipeline.units import size_of

_SAVE_SECONDS = 10.0
_FAILURES_IN_A_ROW = 16


@dataclass
class Report:
    """The record of the whole output, and what this run alone added to it."""

    record: RunRecord
    units: int = 0
    words: int = 0
    seconds: dict[str, float] = field(default_factory=lambda: {"startup": 0.0, "mining": 0.0})

    def lines(self) -> list[str]:
        lines = summary.count_lines(self.record.counts)
        if self.units < self.record.units:
            lines.append(summary.line("This run", f"{self.units:,} of {self.record.units:,} units"))
        return lines + (summary.time_lines(self.words, self.seconds) if self.units else [])


def run(
    request: Request, output: str, overwrite: bool = False, unit_bytes: int | None = None
) -> Report:
    """Mine into `output`, or go on with what is there. `unit_bytes` applies to new files only."""
    began = time.monotonic()
    request = request.checked()
    preparation = prepare(request, OutputFolder(output_url(output)), overwrite)
    report = Report(preparation.record)
    if preparation.is_finished:
        close(preparation.open_ledger(False, None))
        return report
    with hire(request) as crew:
        ledger = preparation.open_ledger(crew.encoder_on_cpu, unit_bytes)
        ledger.record.device = crew.device
        try:
            ledger.save("running")
            _mine(crew, ledger, report, began)
        except BaseException as error:
            failed = isinstance(error, MinerError)
            ledger.record.failures += [str(error)] if failed else []
            with contextlib.suppress(MinerError):  # The disk may be full.
                _check_plan_stands(ledger)
                ledger.save("failed" if failed else "interrupted")
            raise
        close(ledger)
    return report


def assign(request: Request, ledger: Ledger) -> tuple[Assignment, list[Task]]:
    """What the actors must know, and the units that are left."""
    plan, folder = ledger.plan, ledger.folder
    destination = Destination(folder.url, plan.tag, folder.plan_url(plan.version))
    tasks = [
        Task(number, unit, {piece.source: plan.files[piece.source] for piece in unit})
        for number, unit in plan.units.items()
        if number not in ledger.finished
    ]
    models = ledger.record.models
    return Assignment(request.settings, models, request.columns, plan.kept, destination), tasks


def _mine(crew: Crew, ledger: Ledger, report: Report, began: float) -> None:
    plan, record = ledger.plan, ledger.record
    assignment, tasks = assign(crew.request, ledger)
    dealer = crew.dealer(assignment)
    if ledger.finished:
        say(f"Resuming: {len(ledger.finished):,} of {len(plan.units):,} units are finished.")
    total = sum(map(size_of, plan.units.values()))
    progress = Progress(total - sum(size_of(task.unit) for task in tasks), total)
    ticked, saved, phase, failures = began, time.monotonic(), "startup", 0
    with contextlib.closing(progress), contextlib.closing(dealer.deal(tasks)) as dealing:
        for endings in dealing:
            for task, ending in endings:
                failures = failures + 1 if isinstance(ending, str) else 0
                if not isinstance(ending, str):
                    ledger.add(task.number, ending.counts)
                    report.units += 1
                    report.words += ending.counts.words
                elif failures >= _FAILURES_IN_A_ROW:
                    raise MinerError(f"Stopped after {failures} failures in a row. {ending}")
                elif ending not in record.failures:
                    record.failures.append(ending)
            elapsed, ticked = (moment := time.monotonic()) - ticked, moment
            record.seconds[phase] += elapsed
            report.seconds[phase] += elapsed
            phase = "mining" if dealer.workers else phase
            if ticked - saved >= _SAVE_SECONDS:
                _check_plan_stands(ledger)
                ledger.save("running")
                saved = time.monotonic()
            progress.show(sum(size_of(t.unit) for t, _ in endings), record.counts, dealer.workers)


def _check_plan_stands(ledger: Ledger) -> None:
    folder = ledger.folder
    if folder.plan_version() != ledger.plan.version:
        # If that was --overwrite, this run's workers may have written since its sweep.
        if newer := folder.read_plan():
            folder.sweep(newer)
        raise MinerError(f"Another run has taken over {folder.name}, so this one has stopped.")


def close(ledger: Ledger) -> None:
    """Judge the run by the files that are there, and save the verdict."""
    _check_plan_stands(ledger)
    ledger.folder.sweep(ledger.plan, temporary_files=True)
    ledger.catch_up()
    record = ledger.record
    if (left := record.units - len(ledger.finished)) and not record.failures:
        record.failures.append(f"{left:,} units have vanished from the output. Run again.")
    record.failures += sorted(record.counts.damaged.values())
    ledger.save("failed" if record.failures else "complete")
