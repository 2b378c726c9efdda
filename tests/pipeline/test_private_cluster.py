"""The cluster that `miner run` starts when it is in none."""

import contextlib
import ipaddress
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from miner.errors import MinerError
from miner.pipeline.cluster import cluster_address
from tests.pipeline.corpus import parts
from tests.pipeline.running import finish, miner, start, wait_until

LOOPBACK_SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_it_stays_on_loopback_and_leaves_nothing_behind(long_run):
    # To Ray this means the same as the "0" that the command sets, so the test stays isolated.
    environment = os.environ | {LOOPBACK_SWITCH: "false"}
    home = Path(os.environ["HOME"])
    driver = start("run", *long_run.arguments, env=environment)
    wait_until(long_run.has_finished(1), driver)
    driver_process = psutil.Process(driver.pid)
    driver_process.suspend()
    family = [driver_process, *driver_process.children(recursive=True)]
    hosts, libraries, heads = set(), set(), []
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            for link in process.net_connections():
                hosts |= {end.ip for end in (link.laddr, link.raddr) if end}
            libraries |= {region.path for region in process.memory_maps()}
            if any(word.endswith("dashboard.py") for word in process.cmdline()):
                heads.append(process.environ())
    head_home = Path(heads[0]["HOME"])
    has_config = (head_home / "ray_bootstrap_config.yaml").exists()
    driver_process.resume()
    finish(driver)

    assert hosts and all(map(is_loopback, hosts)), hosts
    assert heads[0][LOOPBACK_SWITCH] == "0"
    assert head_home != home and has_config and not head_home.exists()
    assert not any("libtorch" in library for library in libraries)
    wait_until(lambda: not any(map(is_running, family)))
    long_run.check()


def test_ray_is_not_imported_before_its_switches_are_set():
    script = "import sys, miner.pipeline.job, miner.pipeline.estimate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"ray", "torch", "numba"}.intersection(modules)


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
@pytest.mark.parametrize("victims", ["driver", "everything"])
def test_a_kill_takes_the_cluster_along_and_loses_nothing(long_run, victims):
    driver = start("run", *long_run.arguments)
    wait_until(long_run.has_finished(20), driver)
    family = [psutil.Process(driver.pid), *psutil.Process(driver.pid).children(recursive=True)]
    for process in family if victims == "everything" else family[:1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    finish(driver, -9)
    wait_until(lambda: not any(map(is_running, family)))
    before = parts(long_run.output)
    miner("run", *long_run.arguments)
    long_run.check(before)


def test_a_jobs_address_is_explained(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    with pytest.raises(MinerError, match="ray job submit"):
        cluster_address()


def test_the_note_of_a_dead_head_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    (tmp_path / "ray").mkdir()
    with socket.socket() as head:
        head.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{head.getsockname()[1]}"
        (tmp_path / "ray/ray_current_cluster").write_text(address)
        assert cluster_address() is None
        head.listen()
        assert cluster_address() == address
