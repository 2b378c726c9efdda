"""How many actors of each kind a cluster holds, and what each asks of Ray."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from miner.errors import MinerError

_TREES_PER_GPU = 6
_CPU_ENCODERS_PER_TREE = 64
# An encoder actor needs this much memory, or this many times its weights while it loads them.
_LEAST_ENCODER_MEMORY, _COPIES_OF_WEIGHTS = 1.5e9, 3


@dataclass(frozen=True)
class Machines:
    """`count` nodes that are alike. A `memory` of 0 is unknown."""

    cpus: float
    gpus: float
    memory: float = 0
    count: int = 1


@dataclass(frozen=True)
class PoolSize:
    """`depth` tasks are in flight on each actor, and `threads` of them run at once."""

    actors: int
    cpus: float = 0
    gpus: float = 0
    depth: int = 1
    threads: int = 1


def pool_sizes(
    machines: Sequence[Machines], encoder_bytes: int, device: str, workers: int | None
) -> tuple[PoolSize, PoolSize]:
    """The tree pool and the encoder pool. `workers` caps the one that sets the pace.

    `encoder_bytes` is the size of the encoder's weights, and 0 if there is none.
    Both pools always fit together, so that neither can take the room that the other needs.
    """

    def capped(actors: int) -> int:
        return min(actors, workers or actors)

    cores = sum(math.floor(kind.cpus) * kind.count for kind in machines)
    if not encoder_bytes:
        return PoolSize(capped(cores), cpus=1, depth=2), PoolSize(0)
    if device == "cuda":
        gpus = capped(sum(math.floor(kind.gpus) * kind.count for kind in machines))
        # A GPU actor needs about a core, which is left over rather than reserved.
        trees = min(max(cores - gpus, 1), gpus * _TREES_PER_GPU, cores)
        return PoolSize(trees, cpus=1), PoolSize(gpus, gpus=1, depth=2, threads=2)
    encoders = capped(sum(_cpu_encoders(kind, encoder_bytes) * kind.count for kind in machines))
    # The trees are a thousand times faster than a CPU encoder, so they get the crumbs.
    trees = -(-encoders // _CPU_ENCODERS_PER_TREE)
    return PoolSize(trees, cpus=0.01), PoolSize(encoders, cpus=0.99)


def check_fits(machines: Sequence[Machines], uses_encoder: bool, device: str) -> None:
    """Ray would leave the actors pending for ever."""
    if not any(kind.cpus >= 1 for kind in machines):
        raise MinerError("No node of the Ray cluster offers a whole CPU. Add a worker node.")
    if uses_encoder and device == "cuda" and not any(kind.gpus >= 1 for kind in machines):
        raise MinerError("No node of the Ray cluster offers a GPU. Add one, or pass --device cpu.")


def _cpu_encoders(kind: Machines, encoder_bytes: int) -> int:
    needed = max(_LEAST_ENCODER_MEMORY, _COPIES_OF_WEIGHTS * encoder_bytes)
    room = max(kind.memory // needed, 1) if kind.memory else math.inf
    return math.floor(min(kind.cpus, room))
