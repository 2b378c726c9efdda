"""A pool of like actors that grows with the cluster and replaces its dead."""

from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import RayError

from miner.errors import MinerError
from miner.pipeline.progress import say
from miner.pipeline.sizing import PoolSize
from miner.pipeline.storage import first_line

# A large autoscaling cluster grows in steps, each of which at most doubles it.
_FIRST_STEP = 256
_FAILED_STARTS = 6


@dataclass(eq=False)
class Actor:
    """`node` is None until it has started. `calls` are in flight, oldest first."""

    handle: Any
    node: str | None = None
    calls: list[ray.ObjectRef] = field(default_factory=list)


class Pool:
    """An actor gets work only once it is running, so none waits on an actor that has no room.

    That is why the pool replaces actors itself: under `max_restarts`, the calls to an actor whose
    node is gone would wait until some other node had room for it.
    """

    def __init__(self, worker: type, *arguments: Any) -> None:
        self._class: Any = ray.remote(worker)
        self._arguments = arguments
        self.size = PoolSize(0)
        self.actors: list[Actor] = []
        self._failed_starts = 0
        self._warnings: set[str] = set()

    @property
    def running(self) -> int:
        return sum(actor.node is not None for actor in self.actors)

    def grow(self, size: PoolSize, useful: int) -> list[Actor]:
        """Ask for actors until there are `size`, or as many as are `useful`. Returns the new."""
        self.size = size
        wanted = min(size.actors, useful, max(2 * self.running, _FIRST_STEP))
        options = self._class.options(
            num_cpus=size.cpus,
            num_gpus=size.gpus,
            max_concurrency=size.threads,
            scheduling_strategy="SPREAD",
            enable_task_events=False,
        )
        added = [Actor(options.remote(*self._arguments)) for _ in range(wanted - len(self.actors))]
        for actor in added:
            actor.calls.append(actor.handle.__ray_call__.remote(_start))
        self.actors += added
        return added

    def started(self, actor: Actor, node: str) -> None:
        actor.node, self._failed_starts = node, 0

    def failed_to_start(self, actor: Actor, error: BaseException) -> None:
        """One broken node does not stop a run that has others."""
        self.dismiss(actor)
        self._failed_starts += 1
        # Every actor may be killed once by chance, but an exception will only come again.
        allowed = _FAILED_STARTS + self.size.actors * isinstance(error, RayError)
        if isinstance(error, MinerError):
            message = str(error)
        elif self._failed_starts >= allowed:
            message = f"Workers keep failing as they start, with {describe(error)}."
        else:
            return
        if not self.running:
            raise MinerError(message)
        if message not in self._warnings:
            self._warnings.add(message)
            say(f"Going on with fewer workers. {message}")

    def openings(self) -> list[Actor]:
        """A running actor for each call that it has room for, the idle ones first."""
        return [
            actor
            for load in range(self.size.depth)
            for actor in self.actors
            if actor.node is not None and len(actor.calls) <= load
        ]

    def dismiss(self, actor: Actor) -> None:
        ray.kill(actor.handle)
        self.actors.remove(actor)

    def close(self) -> None:
        for actor in list(self.actors):
            self.dismiss(actor)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {first_line(error)}"


def _start(worker: Any) -> str:
    worker.start()
    return ray.get_runtime_context().get_node_id()
