"""What the nodes of the connected cluster offer, and whether they can do the job."""

from typing import Any

import ray
from ray._private.state import state as cluster_state
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from miner.errors import MinerError
from miner.pipeline.sizing import Machines
from miner.pipeline.tasks import Assignment
from miner.pipeline.workers import check_node

_UNLIMITED_NODES = 10_000


def machines() -> list[Machines]:
    """The nodes that are up, or those that the autoscaler may start if they offer more."""
    live = [_machines(node["Resources"], 1) for node in _live_nodes()]
    # Ray has no public call for this. Its own Data and Train libraries use this one.
    config = cluster_state.get_cluster_config()
    possible = [
        _machines(group.resources, group.max_count if group.max_count > 0 else _UNLIMITED_NODES)
        for group in (config.node_group_configs if config else ())
        if group.max_count
    ]
    return max(live, possible, key=_capacity)


def is_alive(node_id: str | None) -> bool:
    return any(node["NodeID"] == node_id for node in _live_nodes())


def choose_device(requested: str, uses_encoder: bool, private: bool) -> str:
    if not uses_encoder:
        return "cpu"
    if requested != "auto":
        return requested
    if not any(kind.gpus >= 1 for kind in machines()):
        return "cpu"
    if not private:
        return "cuda"
    # Ray also counts Apple and Intel GPUs, and this torch may be a CPU build.
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def check_nodes(assignment: Assignment) -> None:
    """Refuse a run that any worker node would refuse, before another node has begun on it."""
    here = ray.get_runtime_context().get_node_id()
    check = ray.remote(num_cpus=0, max_retries=0)(check_node)
    checks = [
        check.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(assignment)
        for node in _live_nodes()
        if node["NodeID"] != here and {"CPU", "GPU"} & set(node["Resources"])
    ]
    for result in checks:
        try:
            ray.get(result)
        except RayError as error:
            # A node that is merely lost or broken is no reason to stop. Actors check again.
            if isinstance(error, RayTaskError) and isinstance(error.cause, MinerError):
                raise error.cause from None


def _live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def _machines(resources: Any, count: int) -> Machines:
    cpus, gpus, memory = (resources.get(name, 0) for name in ("CPU", "GPU", "memory"))
    return Machines(cpus, gpus, memory, count)


def _capacity(kinds: list[Machines]) -> tuple[float, float]:
    return sum(k.gpus * k.count for k in kinds), sum(k.cpus * k.count for k in kinds)
