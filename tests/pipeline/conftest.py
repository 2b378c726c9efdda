from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from ray.cluster_utils import Cluster

from tests.pipeline.corpus import expected, found, make_texts, parts, write_parquet
from tests.pipeline.running import BIN


@contextmanager
def _cluster(**head: object) -> Iterator[Cluster]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(BIN), prepend=":")
        cluster = Cluster(True, head_node_args={"include_dashboard": False} | head)
        try:
            yield cluster
        finally:
            cluster.shutdown()


@pytest.fixture(scope="module")
def module_cluster() -> Iterator[Cluster]:
    with _cluster(num_cpus=2) as cluster:
        yield cluster


@pytest.fixture
def cluster(module_cluster: Cluster, monkeypatch: pytest.MonkeyPatch) -> Cluster:
    """Two CPUs, shared by the tests of a module. The commands that a test starts join it."""
    monkeypatch.setenv("RAY_ADDRESS", module_cluster.address)
    return module_cluster


@pytest.fixture(scope="module")
def jobs_address() -> Iterator[str]:
    """A cluster that takes `ray job submit`."""
    head = {"num_cpus": 2, "include_dashboard": True, "dashboard_host": "127.0.0.1"}
    with _cluster(dashboard_agent_listen_port=0, **head) as cluster:
        yield f"http://{cluster.webui_url}"


@pytest.fixture
def bare_head(monkeypatch: pytest.MonkeyPatch) -> Iterator[Cluster]:
    """A head that offers no CPU, for the tests that add their own nodes."""
    with _cluster(num_cpus=0) as cluster:
        monkeypatch.setenv("RAY_ADDRESS", cluster.address)
        yield cluster


@pytest.fixture(autouse=True)
def no_driver_left() -> Iterator[None]:
    """A test that fails half-way must not leave its run behind."""
    before = set(psutil.Process().children())
    yield
    for child in set(psutil.Process().children()) - before:
        if child.status() != psutil.STATUS_ZOMBIE and str(BIN / "miner") in child.cmdline():
            child.kill()


@dataclass
class LongRun:
    """A run of several hundred units, which lasts long enough to be disturbed."""

    source: Path
    output: Path
    texts: list[str]

    @property
    def arguments(self) -> list[object]:
        return [self.source, "-o", self.output, "--relations", "explicit", "--unit-kb", 2]

    def has_finished(self, units: int) -> Callable[[], bool]:
        return lambda: len(parts(self.output)) >= units

    def check(self, before: dict[str, int] | None = None) -> None:
        """The rows are those of an undisturbed run, and the files in `before` were not redone."""
        assert found(self.output) == expected(self.texts) != []
        assert (before or {}).items() <= parts(self.output).items()
        assert not list(self.output.rglob(".*"))


@pytest.fixture
def long_run(tmp_path: Path) -> LongRun:
    texts = make_texts(3000)
    return LongRun(write_parquet(tmp_path / "in.parquet", texts), tmp_path / "out", texts)
