"""`miner/run.py` through a real `ray job submit`."""

import shutil

import pytest
import yaml

from tests.pipeline.corpus import EXPLICIT, expected, found, make_texts, parts, write_parquet
from tests.pipeline.running import REPOSITORY, actors, finish, start, wait_until


@pytest.fixture
def project(tmp_path):
    """The package alone, as the working folder to upload."""
    junk = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(REPOSITORY / "miner", tmp_path / "project/miner", ignore=junk).parent


def job(verb, address, *arguments, cwd):
    return start("job", verb, "--address", address, *arguments, program="ray", cwd=cwd)


def test_paths_in_the_working_folder_work_for_reading_only(jobs_address, project, tmp_path):
    texts = make_texts(30)
    write_parquet(project / "data/a.parquet", texts)
    shutil.copytree(EXPLICIT.detector_folder(), project / "trees")
    command = "--working-dir . -- miner/run.py data --relations explicit --detector trees -o"

    result = finish(job("submit", jobs_address, *command.split(), "out", cwd=project), 1)
    assert "The output out is relative" in result.stdout
    finish(job("submit", jobs_address, *command.split(), tmp_path / "out", cwd=project))
    assert found(tmp_path / "out", "data/a.parquet") == expected(texts) != []


@pytest.mark.slow
def test_a_bare_job_is_stopped_and_resumed(jobs_address, project, long_run, tmp_path):
    runtime_env = yaml.safe_load((REPOSITORY / "jobs/runtime-env.yaml").read_text())
    del runtime_env["pip"]  # The nodes here have the packages.
    runtime_env["env_vars"] |= {
        "MINER_INPUT": str(long_run.source),
        "MINER_OUTPUT": str(long_run.output),
        "MINER_RELATIONS": "explicit",
        "MINER_UNIT_KB": "2",
    }
    (tmp_path / "env.yaml").write_text(yaml.safe_dump(runtime_env))
    command = ["--runtime-env", tmp_path / "env.yaml", "miner/run.py"]

    first = job("submit", jobs_address, "--submission-id", "first", *command, cwd=project)
    wait_until(long_run.has_finished(10), first)
    for actor in actors("TreeWorker"):
        actor.suspend()  # or the run might end before the stop arrives
    finish(job("stop", jobs_address, "first", cwd=project))
    finish(first, None)
    wait_until(lambda: not actors("TreeWorker"))
    before = parts(long_run.output)
    assert "Resuming" in finish(job("submit", jobs_address, *command, cwd=project)).stdout
    long_run.check(before)
