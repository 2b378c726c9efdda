"""Clusters of several nodes, which come and go."""

import os
import signal

import psutil
import pytest
import ray
from ray.core.generated.autoscaler_pb2 import ClusterConfig

from tests.pipeline.corpus import parts
from tests.pipeline.running import actors, finish, miner, start, wait_until


def has_actor(node):
    raylet = node.all_processes["raylet"][0].process.pid
    return any(actor.ppid() == raylet for actor in actors("TreeWorker"))


def test_clusters_that_cannot_do_the_job_are_refused(bare_head, long_run, tmp_path):
    assert "offers a whole CPU" in miner("run", *long_run.arguments, code=1).stderr
    assert not long_run.output.exists()

    if os.path.isdir("/proc/self/cwd"):
        bare_head.add_node(num_cpus=1)
        # This path leads to another folder in each process, as a local disk does on each node.
        command = ["run", *long_run.arguments, "-o", "/proc/self/cwd/out"]
        assert "does not share the folder" in miner(*command, cwd=tmp_path, code=1).stderr
        assert not parts(long_run.output)


@pytest.mark.slow
def test_a_node_is_lost_and_another_is_added(bare_head, long_run):
    first = bare_head.add_node(num_cpus=1)
    driver = start("run", *long_run.arguments)
    wait_until(long_run.has_finished(10), driver)
    for actor in actors("TreeWorker"):
        actor.suspend()
    second = bare_head.add_node(num_cpus=1)
    wait_until(lambda: has_actor(second), driver)
    wait_until(long_run.has_finished(len(parts(long_run.output)) + 10), driver)

    # With every worker gone, the run waits for the next node.
    doomed = actors("TreeWorker")
    for node in (first, second):
        node.kill_raylet()
    for actor in doomed:
        if psutil.pid_exists(actor.pid):
            actor.send_signal(signal.SIGKILL)
    for node in (first, second):
        bare_head.remove_node(node, allow_graceful=False)
    before = parts(long_run.output)
    bare_head.add_node(num_cpus=2)
    assert "0 skipped" in finish(driver).stdout
    long_run.check()
    assert len(before) < len(parts(long_run.output))


@pytest.mark.slow
def test_a_run_waits_for_the_nodes_that_an_autoscaler_may_start(bare_head, long_run):
    group = {"name": "cpu", "resources": {"CPU": 1}, "max_count": 3}
    config = ClusterConfig(node_group_configs=[group]).SerializeToString()
    ray._raylet.GcsClient(address=bare_head.address).report_cluster_config(config)
    driver = start("run", *long_run.arguments)
    wait_until((long_run.output / "_run.json").exists, driver)
    bare_head.add_node(num_cpus=1)
    finish(driver)
    long_run.check()
