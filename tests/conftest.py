"""Keeps every test, and every process that a test starts, on loopback."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_DEFAULT_REGION": "us-east-1",
    "NO_GCE_CHECK": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# A developer's own cluster, cloud account and options must not reach the tests.
INHERITED = ("RAY_", "AWS_", "FSSPEC_", "MINER_")


def pytest_configure(config: pytest.Config) -> None:
    """Runs before any test module is imported, since Ray reads its switches on import."""
    for name in list(os.environ):
        if name.startswith(INHERITED) and name != "MINER_TEST_DATA":
            del os.environ[name]
    os.environ.update(LOOPBACK)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    os.environ.setdefault("XDG_CACHE_HOME", str(cache))
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))

    # A Ray head asks cloud metadata addresses where it runs, unless this file is in its HOME.
    home = tempfile.mkdtemp(prefix="miner-", dir="/tmp")
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ["HOME"] = home
    # Ray notes its current cluster here, and the sockets under it need a short path.
    os.environ["RAY_TMPDIR"] = home
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))


@pytest.fixture(scope="session")
def corpora() -> Path:
    """The folder of public corpora, which the repository does not hold."""
    folder = os.environ.get("MINER_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set MINER_TEST_DATA to the folder of public corpora")
    return Path(folder).resolve()
