"""The files in `schemas/` and `jobs/` agree with the code and with Ray's schemas."""

import argparse
import json
import tomllib

import pytest
import yaml
from ray.autoscaler._private.util import validate_config
from ray.runtime_env import RuntimeEnv

from miner import schema
from miner.cli import run
from tests.pipeline.running import REPOSITORY


def load(name):
    return yaml.safe_load((REPOSITORY / "jobs" / name).read_text())


@pytest.mark.parametrize("name", ["relations", "documents"])
def test_the_published_schema_is_the_one_that_is_written(name):
    path = REPOSITORY / f"schemas/{name}.v{schema.SCHEMA_VERSION}.json"
    published = json.loads(path.read_text())
    assert published["version"] == schema.SCHEMA_VERSION
    columns = [(column["name"], column["type"]) for column in published["columns"]]
    assert columns == [(field.name, str(field.type)) for field in getattr(schema, name.upper())]
    manual = (REPOSITORY / "docs/output.md").read_text()
    assert [column for column, _ in columns if f"`{column}`" not in manual] == []


def test_the_runtime_env_installs_what_the_package_needs():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    needed = {
        requirement.partition(";")[0]
        for requirement in project["dependencies"] + project["optional-dependencies"]["s3"]
        if not requirement.startswith("ray") and "== 'darwin'" not in requirement
    }
    assert set(RuntimeEnv(**load("runtime-env.yaml"))["pip"]["packages"]) == needed


def test_the_recipes_set_only_variables_that_exist():
    parser = argparse.ArgumentParser()
    run.add_arguments(parser)
    known = {f"MINER_{name.upper()}" for name in vars(parser.parse_args([]))} | {"MINER_INPUT"}
    in_rayjob = RuntimeEnv(**yaml.safe_load(load("rayjob.yaml")["spec"]["runtimeEnvYAML"]))
    assert {*load("runtime-env.yaml")["env_vars"], *in_rayjob["env_vars"]} <= known


def test_the_cluster_file_fits_rays_schema_and_has_both_kinds_of_worker():
    config = load("cluster.yaml")
    validate_config(config)
    workers = [kind for kind in config["available_node_types"].values() if "max_workers" in kind]
    assert ["GPU" in kind["resources"] for kind in workers] == [False, True]
    assert sum(kind["max_workers"] for kind in workers) == config["max_workers"]
