"""The two kinds of actor. They are plain classes, and run without Ray too.

The first stage reads and the last one writes, so text never passes through the driver. The stages
are imported in `start`, which keeps them out of the driver and follows the thread settings.
"""

import ctypes
import os
import platform
import threading
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.documents import DocumentReader
from miner.pipeline.output import OutputFolder, encode
from miner.pipeline.tables import Roster, assemble, prepare
from miner.pipeline.tasks import Assignment, Outcome, Task

if TYPE_CHECKING:
    from miner.stages import Mined, Proposed

_ENVIRONMENT = {
    # Ray sets OMP_NUM_THREADS alone.
    "RAYON_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
# Mining this at the start compiles the stages, and shows a broken node before it can make a
# document look guilty.
_WARM_UP = "It rained all day, so we stayed in. The roof leaked. However, nobody minded."


class UnreadableInput(MinerError):
    """A unit's input cannot be read just now. Other units may still be."""


@dataclass
class Parcel:
    """What a tree actor hands to an encoder actor."""

    roster: Roster
    batches: list["Proposed"]
    seconds: float


def check_node(assignment: Assignment) -> None:
    """Raise MinerError unless this node sees the driver's output folder and models."""
    node = f"Node {os.uname().nodename}"
    destination = assignment.destination
    if destination and storage.is_local(destination.url):
        plan = storage.read_if_there(destination.plan_url)
        if plan is None or destination.tag.encode() not in plan:
            raise MinerError(
                f"{node} does not share the folder {destination.url} with the driver. "
                "Write to a shared file system or an object store."
            )
    try:
        same_models = assignment.settings.fingerprints() == assignment.fingerprints
    except MinerError as error:
        raise MinerError(f"{node} lacks a model that the driver has. {error}") from None
    if not same_models:
        raise MinerError(f"{node} has other models than the driver. Install the same on all nodes.")


class TreeWorker:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._reader = DocumentReader(assignment.columns, assignment.kept)

    def start(self) -> None:
        _prepare_process(self._assignment)
        from miner.stages import TreeStage, finish_explicit

        self._trees = TreeStage(self._assignment.settings)
        self._finish = finish_explicit
        proposed = self._trees(pa.array([_WARM_UP], pa.large_string()))
        if not self._assignment.settings.uses_encoder:
            self._finish(proposed, self._assignment.settings)

    def mine(self, task: Task) -> Outcome:
        """All of the work, for `--relations explicit`."""
        roster, batches = self._read(task)
        began = time.perf_counter()
        mined = [self._finish(self._trees(texts), self._assignment.settings) for texts in batches]
        outcome = _deliver(self._assignment, task, roster, mined)
        outcome.tree_seconds = time.perf_counter() - began
        return outcome

    def propose(self, task: Task) -> tuple[None, Parcel]:
        """Two results, so that the driver can learn of a failure without fetching the parcel."""
        roster, batches = self._read(task)
        began = time.perf_counter()
        proposed = [self._trees(texts) for texts in batches]
        return None, Parcel(roster, proposed, time.perf_counter() - began)

    def _read(self, task: Task) -> tuple[Roster, list[pa.LargeStringArray]]:
        try:
            return prepare(self._reader.read(task.unit, task.files), task)
        except MinerError as error:
            raise UnreadableInput(str(error)) from None


class EncoderWorker:
    """On a GPU, two threads call `encode`, so that one unit is written while the next is mined."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._turn = threading.Lock()

    def start(self) -> None:
        _prepare_process(self._assignment)
        from miner.stages import EncoderStage, TreeStage

        settings = self._assignment.settings
        self._encoder = EncoderStage(settings, device=self._assignment.device, threads=1)
        self._encoder(TreeStage(settings)(pa.array([_WARM_UP], pa.large_string())))

    def encode(self, task: Task, parcel: Parcel) -> Outcome:
        with self._turn:
            began = time.perf_counter()
            mined = [self._encoder(proposed) for proposed in parcel.batches]
            seconds = time.perf_counter() - began
        outcome = _deliver(self._assignment, task, parcel.roster, mined)
        outcome.tree_seconds, outcome.encoder_seconds = parcel.seconds, seconds
        return outcome


def _prepare_process(assignment: Assignment) -> None:
    os.environ.update(assignment.environment | _ENVIRONMENT)
    keep_freed_memory()
    check_node(assignment)


def keep_freed_memory() -> None:
    """glibc hands each batch's arrays back to the kernel, and the next batch faults them in."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it accepts
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _deliver(assignment: Assignment, task: Task, roster: Roster, mined: list["Mined"]) -> Outcome:
    relations, documents, counts = assemble(roster, mined)
    files = encode(relations, counts), encode(documents)
    if assignment.destination and task.only is None:
        OutputFolder(assignment.destination.url).commit(
            assignment.destination.tag, task.number, *files
        )
    return Outcome(counts, sum(map(len, files)))
