"""Forecasting a run, by mining a sample on the same actors and writing nothing."""

import contextlib
import statistics
import time
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
from tqdm import tqdm

from miner.errors import MinerError
from miner.pipeline import units
from miner.pipeline.counts import Counts
from miner.pipeline.crew import Crew, hire
from miner.pipeline.listing import list_inputs
from miner.pipeline.output import encode
from miner.pipeline.progress import Progress, say
from miner.pipeline.request import Request
from miner.pipeline.sampling import spread_sample
from miner.pipeline.summary import breakdown, duration, line
from miner.pipeline.survey import Corpus, survey_inputs
from miner.pipeline.tasks import Assignment, Outcome, Task
from miner.schema import DOCUMENTS, RELATIONS


@dataclass(frozen=True)
class _Design:
    """`points` of `point_bytes` each, mined as `tasks`. Longer documents give an `excerpt`."""

    points: int
    point_bytes: int
    tasks: int
    excerpt: int


# Each is some seconds of work for the trees or a GPU, or about a minute of a CPU encoder's.
# Its tasks are about as large as real units, so that they compress as well.
_FAST = _Design(512, 32 << 10, 16, 64 << 10)
_SLOW = _Design(96, 1 << 10, 4, 8 << 10)


@dataclass
class Forecast:
    """`workers` are cores, or GPUs if the `device` is cuda."""

    files: int
    documents: int
    words: int
    relations: Counter[str]
    output_bytes: int
    sampled_words: int
    device: str
    workers: int
    startup_seconds: float
    mining_seconds: float

    def lines(self) -> list[str]:
        relations = Counter({type: _rounded(count) for type, count in self.relations.items()})
        by_type = breakdown(relations) or "none"
        kind = "GPU" if self.device == "cuda" else "core"
        crew = f"{self.workers:,} {kind}{'s' * (self.workers > 1)}"
        return [
            line("Sample", f"{self.sampled_words:,} words"),
            line("Files", f"{self.files:,}"),
            line("Documents", f"{self.documents:,}"),
            line("Words", f"about {_rounded(self.words):,}"),
            line("Relations", f"about {_rounded(relations.total()):,} ({by_type})"),
            line("Output", f"about {tqdm.format_sizeof(self.output_bytes, 'B')}"),
            line("Start-up", duration(self.startup_seconds)),
            line("Mining", f"about {duration(self.mining_seconds)} on {crew}"),
        ]


def estimate(request: Request, workers: int | None = None) -> Forecast:
    """The time is for `workers` like the ones at hand; by default, for all that there are."""
    began = time.monotonic()
    request = request.checked()
    listing = list_inputs(request.inputs)
    corpus = survey_inputs(listing.files, request.columns, None, {})
    kept = corpus.kept_types(request.columns, {})
    for note in listing.notes + sorted(corpus.failures.values()):
        say(note)
    if not any(survey.documents for survey in corpus.surveys.values()):
        raise MinerError("The input holds no documents, so there is nothing to forecast.")
    settings = request.settings
    with hire(request) as crew:
        assignment = Assignment(settings, settings.fingerprints(), request.columns, kept, None)
        outcomes, started = _mine_sample(crew, assignment, corpus)
        trees, encoders = crew.sizes()

    sample = Counts()
    for outcome in outcomes:
        sample.add(outcome.counts)
    total = units.text_bytes(corpus.surveys)
    scale = total / max(sample.text_bytes, 1)
    plan = units.cut_units(corpus.surveys, units.unit_bytes(total, crew.encoder_on_cpu))
    # Every file has a footer, however few its rows.
    footers = sum(
        len(encode(pa.schema([*schema, *pa.schema(kept)]).empty_table(), Counts()))
        for schema in (RELATIONS, DOCUMENTS)
    )
    rows = sum(outcome.output_bytes - footers for outcome in outcomes)

    workers = workers or encoders.actors or trees.actors
    # The median, since each actor's first task also pays for warming up.
    seconds = sample.text_bytes * statistics.median(
        (outcome.encoder_seconds or outcome.tree_seconds) / max(outcome.counts.text_bytes, 1)
        for outcome in outcomes
    )
    if crew.device == "cuda":
        feeding = sum(outcome.tree_seconds for outcome in outcomes)
        seconds = max(seconds, feeding * encoders.actors / trees.actors)
    return Forecast(
        files=len(corpus.files),
        documents=sum(survey.documents for survey in corpus.surveys.values()),
        words=round(sample.words * scale),
        relations=Counter({type: round(n * scale) for type, n in sample.relations.items()}),
        output_bytes=round(rows * scale + footers * len(plan)),
        sampled_words=sample.words,
        device=crew.device,
        workers=workers,
        startup_seconds=started - began,
        mining_seconds=seconds * scale / min(workers, len(plan)),
    )


def _mine_sample(crew: Crew, assignment: Assignment, corpus: Corpus) -> tuple[list[Outcome], float]:
    """The outcomes, and the time at which the first workers were running."""
    design = _SLOW if crew.encoder_on_cpu else _FAST
    pieces = spread_sample(corpus.surveys, design.points, design.point_bytes)
    step = -(-len(pieces) // design.tasks)
    groups = [tuple(pieces[first : first + step]) for first in range(0, len(pieces), step)]
    tasks = [
        Task(0, unit, {p.source: corpus.files[p.source] for p in unit}, excerpt=design.excerpt)
        for unit in groups
    ]
    dealer = crew.dealer(assignment)
    outcomes, counts, started = [], Counts(), 0.0
    progress = Progress(0, len(tasks))
    with contextlib.closing(progress), contextlib.closing(dealer.deal(tasks)) as dealing:
        for endings in dealing:
            started = started or (time.monotonic() if dealer.workers else 0.0)
            for _, ending in endings:
                if isinstance(ending, str):
                    raise MinerError(ending)
                outcomes.append(ending)
                counts.add(ending.counts)
            progress.show(len(endings), counts, dealer.workers)
    return outcomes, started


def _rounded(count: int) -> int:
    return round(count, 3 - len(str(count)))
