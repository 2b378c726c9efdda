"""Ways to run the pipeline: as the command, or unit by unit in this process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import psutil

from miner.pipeline.columns import Columns
from miner.pipeline.job import assign, close
from miner.pipeline.output import OutputFolder
from miner.pipeline.preparation import prepare
from miner.pipeline.record import RunRecord
from miner.pipeline.request import Request
from miner.pipeline.workers import TreeWorker
from miner.settings import Settings
from tests.pipeline.corpus import EXPLICIT

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parents[2]
# Only a hang reaches this.
PATIENCE = 600


def mine_here(
    inputs: Path | str | list[Path | str],
    output: Path | str,
    columns: Columns | None = None,
    unit_bytes: int | None = 2048,
    overwrite: bool = False,
    limit: int | None = None,
    settings: Settings = EXPLICIT,
) -> RunRecord:
    """A run with the real plan, worker and output, for the tests that Ray has no part in."""
    names = tuple(map(str, inputs if isinstance(inputs, list) else [inputs]))
    request = Request(names, settings, columns or Columns(), limit).checked()
    ledger = prepare(request, OutputFolder(str(output)), overwrite).open_ledger(False, unit_bytes)
    assignment, tasks = assign(request, ledger)
    worker = TreeWorker(assignment)
    with mock.patch.dict(os.environ):
        worker.start()
    for task in tasks:
        ledger.add(task.number, worker.mine(task).counts)
    close(ledger)
    return ledger.record


def start(*arguments: object, program: str = "miner", **options: object) -> subprocess.Popen:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [str(BIN / program), *map(str, arguments)]
    return subprocess.Popen(command, start_new_session=True, **pipes | options)


def finish(process: subprocess.Popen, code: int | None = 0) -> subprocess.CompletedProcess:
    try:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert code in (None, process.returncode), stdout + stderr
    assert "Traceback" not in stdout + stderr, stdout + stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def miner(*arguments: object, code: int = 0, **options: object) -> subprocess.CompletedProcess:
    return finish(start(*arguments, **options), code)


def wait_until(condition: Callable[[], object], process: subprocess.Popen | None = None) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def actors(kind: str) -> list[psutil.Process]:
    """The actors of this class, among the processes that descend from this one."""
    found = []
    for child in psutil.Process().children(recursive=True):
        try:
            if "".join(child.cmdline()).startswith(f"ray::{kind}"):
                found.append(child)
        except psutil.Error:
            continue
    return found


def with_hook(name: str) -> dict[str, str]:
    """The environment of a command whose Ray workers first call `tests.pipeline.hooks.<name>`."""
    paths = [str(REPOSITORY), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    runtime_env = {
        "worker_process_setup_hook": f"tests.pipeline.hooks.{name}",
        "env_vars": {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
    }
    return os.environ | {"RAY_JOB_CONFIG_JSON_ENV_VAR": json.dumps({"runtime_env": runtime_env})}
