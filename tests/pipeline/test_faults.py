"""Killed processes. Each test ends by comparing rows with those of an undisturbed run."""

import os
import signal
import subprocess

import pytest

from miner.pipeline.record import read_record
from miner.pipeline.status import read_status
from tests.pipeline.corpus import documents, expected, found, make_texts, parts, write_parquet
from tests.pipeline.hooks import POISON
from tests.pipeline.running import BIN, actors, finish, miner, start, wait_until, with_hook


def test_a_run_outlives_its_actors(cluster, long_run):
    driver = start("run", *long_run.arguments)
    for units in (10, 150):
        wait_until(long_run.has_finished(units), driver)
        assert (victims := actors("TreeWorker"))
        for victim in victims:
            victim.kill()
    finish(driver)
    long_run.check()
    assert read_record(str(long_run.output)).counts.mined == len(long_run.texts)


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT], ids=lambda sign: sign.name)
def test_a_stopped_driver_is_resumed(cluster, long_run, sign):
    driver = start("run", *long_run.arguments)
    wait_until(long_run.has_finished(10), driver)
    os.killpg(driver.pid, sign)
    finish(driver, 130 if sign == signal.SIGINT else -sign)
    wait_until(lambda: not actors("TreeWorker"))

    before, status = parts(long_run.output), read_status(str(long_run.output))
    assert len(before) == status.finished < status.record.units
    assert status.record.state == ("interrupted" if sign == signal.SIGINT else "running")
    assert "Resuming" in miner("run", *long_run.arguments).stderr
    long_run.check(before)
    assert read_record(str(long_run.output)).counts.documents == len(long_run.texts)


def test_two_runs_share_an_output(cluster, long_run):
    first = start("run", *long_run.arguments, "--workers", 1)
    wait_until(long_run.has_finished(1), first)
    # Holding the first driver makes sure that the two overlap.
    first.send_signal(signal.SIGSTOP)
    second = start("run", *long_run.arguments, "--workers", 1)
    wait_until(long_run.has_finished(len(parts(long_run.output)) + 10), second)
    first.send_signal(signal.SIGCONT)
    finish(first)
    finish(second)
    long_run.check()
    assert read_record(str(long_run.output)).counts.documents == len(long_run.texts)


def test_a_run_that_was_overwritten_stops_and_leaves_nothing(cluster, long_run):
    first = start("run", *long_run.arguments, "--workers", 1)
    wait_until(long_run.has_finished(1), first)
    first.send_signal(signal.SIGSTOP)
    miner("run", *long_run.arguments, "--overwrite", "--limit", 30)
    first.send_signal(signal.SIGCONT)
    assert "Another run has taken over" in finish(first, 1).stderr
    assert found(long_run.output) == expected(long_run.texts[:30])
    assert read_record(str(long_run.output)).state == "complete"


def test_a_document_that_kills_its_worker_is_isolated(cluster, tmp_path):
    texts = make_texts(12)
    source = write_parquet(tmp_path / "a.parquet", [*texts[:7], POISON, *texts[7:]])
    command = ["run", source, "-o", tmp_path / "out", "--relations", "explicit"]
    result = miner(*command, env=with_hook("kill_trees"))
    assert f"Crashed    {source}, row 7" in result.stdout
    assert found(tmp_path / "out") == expected([*texts[:7], None, *texts[7:]])
    assert (
        documents(tmp_path / "out")["skipped"].to_pylist() == [None] * 7 + ["crashed"] + [None] * 5
    )


def test_a_full_disk(cluster, long_run, tmp_path):
    """The disk is a small tmpfs, in a mount namespace that holds a cluster of its own."""
    isolate = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    mount = 'mount -t tmpfs -o size=400k tmpfs "$0"'
    long_run.output.mkdir()
    if subprocess.run(["sh", "-c", '"$@"', "-", *isolate, mount, long_run.output]).returncode:
        pytest.skip("this system cannot mount a tmpfs in a user namespace")
    script = f'{mount}; "$@" || failed=$?; cp -a "$0" "$0.copy"; exit $failed'
    command = [*isolate, script, long_run.output, BIN / "miner", "run", *long_run.arguments]
    environment = os.environ | {"RAY_ADDRESS": "local"}
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment
    )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith("No space left on device.")
    assert "Traceback" not in result.stderr

    long_run.output.rmdir()
    (tmp_path / "out.copy").rename(long_run.output)
    assert (before := parts(long_run.output))
    miner("run", *long_run.arguments)
    long_run.check(before)
