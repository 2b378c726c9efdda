"""A dealer with the real actors, on a cluster that is known to fit them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from miner.pipeline import cluster
from miner.pipeline.request import Request
from miner.pipeline.sizing import PoolSize, check_fits, pool_sizes
from miner.pipeline.tasks import Assignment
from miner.pipeline.workers import EncoderWorker, TreeWorker

if TYPE_CHECKING:
    from miner.pipeline.dealer import Dealer


@dataclass
class Crew:
    """Its methods import the modules that need Ray, since Ray must be set up before its import."""

    request: Request
    device: str
    environment: dict[str, str]
    encoder_bytes: int

    @property
    def encoder_on_cpu(self) -> bool:
        return self.request.settings.uses_encoder and self.device == "cpu"

    def sizes(self) -> tuple[PoolSize, PoolSize]:
        from miner.pipeline.nodes import machines

        return pool_sizes(machines(), self.encoder_bytes, self.device, self.request.workers)

    def dealer(self, assignment: Assignment) -> "Dealer":
        from miner.pipeline.dealer import Dealer
        from miner.pipeline.nodes import check_nodes
        from miner.pipeline.pool import Pool

        assignment = replace(assignment, device=self.device, environment=self.environment)
        check_nodes(assignment)
        encoders = Pool(EncoderWorker, assignment) if assignment.settings.uses_encoder else None
        return Dealer(Pool(TreeWorker, assignment), encoders, self.sizes)


@contextmanager
def hire(request: Request) -> Iterator[Crew]:
    settings = request.settings
    address = cluster.cluster_address()
    if settings.uses_encoder and address is None:
        from miner.stages import fetch_encoder

        fetch_encoder(settings)
    with cluster.connected(address) as environment:
        from miner.pipeline import nodes

        device = nodes.choose_device(request.device, settings.uses_encoder, address is None)
        check_fits(nodes.machines(), settings.uses_encoder, device)
        yield Crew(request, device, environment, settings.encoder_bytes())
