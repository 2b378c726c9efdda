"""What the driver and its actors say to each other."""

from dataclasses import dataclass, field

import pyarrow as pa

from miner.pipeline.columns import Columns
from miner.pipeline.counts import Counts
from miner.pipeline.files import InputFile
from miner.pipeline.units import Unit
from miner.settings import Settings


@dataclass(frozen=True)
class Destination:
    """The output folder, and a file in it that shows whether a node sees the same folder."""

    url: str
    tag: str
    plan_url: str


@dataclass(frozen=True)
class Assignment:
    """What holds for a whole run. With no `destination`, results are counted and thrown away."""

    settings: Settings
    fingerprints: dict[str, str]
    columns: Columns
    kept: dict[str, pa.DataType]
    destination: Destination | None
    device: str = "cpu"
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """A unit to mine. `only` and `crashed` index the unit's documents.

    With `only` the task is a trial of those documents, and writes nothing. The `crashed` ones are
    recorded as skipped. `excerpt` cuts each text down to that many characters.
    """

    number: int
    unit: Unit
    files: dict[str, InputFile]
    only: range | None = None
    crashed: tuple[int, ...] = ()
    excerpt: int | None = None


@dataclass
class Outcome:
    """The seconds are those that each stage spent on the unit, apart from reading it."""

    counts: Counts
    output_bytes: int = 0
    tree_seconds: float = 0.0
    encoder_seconds: float = 0.0
