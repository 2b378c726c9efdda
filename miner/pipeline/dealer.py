"""Dealing units to the two pools, with bounded work in flight, until each has an end."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import ray
from ray import exceptions

from miner.errors import MinerError
from miner.pipeline import nodes
from miner.pipeline.attempts import Attempts, Crash, attempts
from miner.pipeline.backlog import Backlog
from miner.pipeline.pool import Actor, Pool, describe
from miner.pipeline.sizing import PoolSize
from miner.pipeline.tasks import Outcome, Task
from miner.pipeline.workers import UnreadableInput

_RESIZE_SECONDS = 1.0

# A unit and how it ended: mined, or given up for this run with a message.
Ending = tuple[Task, Outcome | str]


@dataclass
class Errand:
    """A unit under way. `parcel` holds its proposals while it waits for an encoder."""

    attempts: Attempts[Outcome | Crash]
    task: Task
    parcel: ray.ObjectRef | None = None


class Dealer:
    """With no `encoders`, the tree actors `mine`. Otherwise they `propose`, for `encode`."""

    def __init__(
        self, trees: Pool, encoders: Pool | None, sizes: Callable[[], tuple[PoolSize, PoolSize]]
    ) -> None:
        self._trees = trees
        self._encoders = encoders
        self._pools = [trees, encoders] if encoders else [trees]
        self._sizes = sizes
        self._calls: dict[ray.ObjectRef, tuple[Pool, Actor, Errand | None]] = {}
        self._retries: deque[Errand] = deque()
        self._proposed: deque[Errand] = deque()
        self._under_way = 0

    @property
    def workers(self) -> int:
        """The running actors of the last stage; none while the first stage has none."""
        return self._pools[-1].running if self._trees.running else 0

    def deal(self, tasks: Sequence[Task]) -> Generator[list[Ending], None, None]:
        """Yields the units that have ended, at least once a second, until all have."""
        self._tasks, self._backlog = tasks, Backlog(len(tasks))
        left, resized = len(tasks), -_RESIZE_SECONDS
        try:
            while left:
                if time.monotonic() - resized >= _RESIZE_SECONDS:
                    self._grow(left)
                    resized = time.monotonic()
                self._feed()
                endings = [ending for call in self._wait() if (ending := self._settle(call))]
                left -= len(endings)
                self._under_way -= len(endings)
                yield endings
        finally:
            for pool in self._pools:
                pool.close()

    def _grow(self, useful: int) -> None:
        for pool, size in zip(self._pools, self._sizes(), strict=False):
            for actor in pool.grow(size, useful):
                self._calls[actor.calls[0]] = (pool, actor, None)

    def _feed(self) -> None:
        room = len(self._tasks)
        if self._encoders:
            for actor in self._encoders.openings()[: len(self._proposed)]:
                errand = self._proposed.popleft()
                call = actor.handle.encode.remote(errand.task, errand.parcel)
                self._track(call, self._encoders, actor, errand)
            # Enough for every actor to be busy, with one parcel waiting for each encoder.
            room = self._trees.running + self._encoders.running * (self._encoders.size.depth + 1)
        for actor in self._trees.openings():
            if self._retries:
                errand = self._retries.popleft()
            elif self._backlog and self._under_way < room:
                steps = attempts(self._tasks[self._backlog.take(actor)])
                errand = Errand(steps, next(steps))
                self._under_way += 1
            else:
                break
            if self._encoders:
                propose = actor.handle.propose.options(num_returns=2)
                call, errand.parcel = propose.remote(errand.task)
            else:
                call = actor.handle.mine.remote(errand.task)
            self._track(call, self._trees, actor, errand)

    def _track(self, call: ray.ObjectRef, pool: Pool, actor: Actor, errand: Errand) -> None:
        actor.calls.append(call)
        self._calls[call] = (pool, actor, errand)

    def _wait(self) -> list[ray.ObjectRef]:
        """The calls that are over, in the order in which they were made."""
        if not (calls := list(self._calls)):
            time.sleep(_RESIZE_SECONDS / 10)
            return []
        ray.wait(calls, timeout=_RESIZE_SECONDS)
        return ray.wait(calls, num_returns=len(calls), timeout=0)[0]

    def _settle(self, call: ray.ObjectRef) -> Ending | None:
        if call not in self._calls:
            return None
        pool, actor, errand = self._calls.pop(call)
        oldest = actor.calls[0] == call
        actor.calls.remove(call)
        try:
            result = ray.get(call)
        except exceptions.RayError as error:
            cause = error.cause if isinstance(error, exceptions.RayTaskError) else error
            if errand:
                return self._recover(cause, pool, actor, errand, oldest)
            pool.failed_to_start(actor, cause)
            return None
        if errand is None:
            pool.started(actor, result)
        elif result is None:
            self._proposed.append(errand)
        else:
            return self._advance(errand, result)
        return None

    def _recover(
        self, error: BaseException, pool: Pool, actor: Actor, errand: Errand, oldest: bool
    ) -> Ending | None:
        if isinstance(error, UnreadableInput):
            return errand.task, str(error)
        if isinstance(error, MinerError):
            raise error from None
        if not isinstance(error, exceptions.ObjectLostError):
            # After an unforeseen exception, as after a CUDA error, a process may be beyond use.
            self._dismiss(pool, actor)
            died = isinstance(error, exceptions.RayError)
            if not died or (oldest and nodes.is_alive(actor.node)):
                return self._advance(errand, Crash(describe(error)))
        self._retries.append(errand)
        return None

    def _dismiss(self, pool: Pool, actor: Actor) -> None:
        """The units that were only queued on the actor go back, with no blame."""
        pool.dismiss(actor)
        self._backlog.release(actor)
        self._retries.extend(filter(None, (self._calls.pop(call)[2] for call in actor.calls)))

    def _advance(self, errand: Errand, result: Outcome | Crash) -> Ending | None:
        try:
            errand.task = errand.attempts.send(result)
        except StopIteration as stop:
            if isinstance(stop.value, Outcome):
                return errand.task, stop.value
            return errand.task, (
                f"Part of {errand.task.unit[0].source} keeps killing its worker, and no few "
                f"documents are to blame ({stop.value.cause}). Check the workers' memory."
            )
        self._retries.append(errand)
        return None
