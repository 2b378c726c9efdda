"""Joining the Ray cluster that this process is in, or starting a private one."""

import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from miner.errors import MinerError
from miner.pipeline.storage import first_line, public

_PRIVATE = {
    # Despite its name, this is what keeps Ray's servers on loopback, on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Under `uv run`, Ray would upload the working folder, corpus and all.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_OR_LOCAL = "Set RAY_ADDRESS=local for a private cluster."


def cluster_address() -> str | None:
    """The cluster that Ray would join, found without importing Ray. None if there is none."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return "auto"
    if address := os.environ.get("RAY_ADDRESS"):
        if "://" in address:
            raise MinerError(
                f"RAY_ADDRESS is {public(address)}, which takes `ray job submit`. {_OR_LOCAL}"
            )
        return None if address == "local" else address
    temporary = os.environ.get("TMPDIR", "/tmp") if sys.platform == "linux" else "/tmp"
    note = Path(os.environ.get("RAY_TMPDIR", temporary), "ray", "ray_current_cluster")
    try:
        # `ray start` leaves this note, which outlives a head that was killed.
        host, _, port = note.read_text().strip().rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except (OSError, ValueError):
        return None
    return f"{host}:{port}"


@contextmanager
def connected(address: str | None) -> Iterator[dict[str, str]]:
    """Yields the environment variables that the actors must set for themselves."""
    if address is None:
        os.environ.update(_PRIVATE)
    import ray  # It reads some of those variables on import.

    if ray.is_initialized():
        yield {}
        return
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with tempfile.TemporaryDirectory(prefix="miner-home-") as home:
        try:
            with _explained(address), nullcontext() if address else _private_home(home):
                ray.init(address or "local", include_dashboard=False, **options)
            yield {} if address else {"HOME": str(Path.home())}
        finally:
            ray.shutdown()


@contextmanager
def _explained(address: str | None) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        if address is None:
            raise MinerError(f"Cannot start Ray: {first_line(error)}.") from None
        raise MinerError(
            f"Cannot join the Ray cluster at {address}: {first_line(error)}. {_OR_LOCAL}"
        ) from None


@contextmanager
def _private_home(folder: str) -> Iterator[None]:
    """A Ray head asks cloud metadata addresses where it runs, unless its HOME has this file.

    No option turns that off. The cluster's access token also goes here, not in the user's HOME.
    """
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    token = Path(folder, ".ray", "auth_token")
    token.parent.mkdir(0o700)
    token.touch(0o600)
    token.write_text(secrets.token_hex(32))
    os.environ["PYTHONUSERBASE"] = site.getuserbase()
    real, os.environ["HOME"] = str(Path.home()), folder
    try:
        yield
    finally:
        os.environ["HOME"] = real
