"""Joining the Ray cluster that this process is in, or starting a private one."""

import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from miner.errors import MinerError
from miner.pipeline.storage import first_line

_PRIVATE = {
    # Despite its name, this is what keeps Ray's servers on loopback, on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Under `uv run`, Ray would upload the working folder, corpus and all.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


def cluster_address() -> str | None:
    """The cluster that Ray would join, found without importing Ray. None if there is none."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return "auto"
    if address := os.environ.get("RAY_ADDRESS"):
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

    with ExitStack() as stack:
        environment = {}
        if not ray.is_initialized():
            with ExitStack() as starting:
                if address is None:
                    environment["HOME"] = str(Path.home())
                    home = stack.enter_context(tempfile.TemporaryDirectory(prefix="miner-home-"))
                    starting.enter_context(_private_home(home))
                stack.callback(ray.shutdown)
                try:
                    ray.init(
                        address or "local",
                        include_dashboard=None if address else False,
                        logging_level=logging.ERROR,
                        log_to_driver=False,
                    )
                except ConnectionError as error:
                    raise MinerError(
                        f"Cannot join the Ray cluster at {address}: {first_line(error)}. "
                        "Set RAY_ADDRESS=local to start a private one."
                    ) from None
        yield environment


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
