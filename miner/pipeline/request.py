"""What a user asks to have mined, with paths that mean the same on every node."""

import json
import os
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.columns import Columns
from miner.schema import SCHEMA_VERSION
from miner.settings import BUNDLED, Settings

_JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
_LIBRARIES = ("discourse-miner", "ray", "pyarrow", "numpy", "numba", "torch", "transformers")


@dataclass(frozen=True)
class Request:
    """`workers` caps the actors of the slowest stage. `limit` counts documents."""

    inputs: tuple[str, ...]
    settings: Settings = field(default_factory=Settings)
    columns: Columns = field(default_factory=Columns)
    limit: int | None = None
    device: str = "auto"
    workers: int | None = None

    def checked(self) -> "Request":
        """Raise MinerError for a bad option, and make the paths absolute."""
        self.columns.check()
        if not self.inputs:
            raise MinerError("There is no input. Name a file, a folder or a glob.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise MinerError(f"The device is {self.device!r}. Choose auto, cpu or cuda.")
        settings = self.settings
        if settings.detector is not None:
            settings = replace(settings, detector=_anchored(settings.detector))
        if settings.uses_encoder and settings.model_folder() != BUNDLED / settings.model:
            settings = replace(settings, model=_anchored(settings.model))
        return replace(self, inputs=tuple(map(_anchored, self.inputs)), settings=settings)

    def options(self) -> dict[str, Any]:
        return {
            "inputs": [storage.public(url) for url in self.inputs],
            "text_column": self.columns.text,
            "id_column": self.columns.id,
            "keep": list(self.columns.keep),
            **vars(self.settings),
            "limit": self.limit,
        }

    def recipe(self) -> dict[str, Any]:
        """All that decides the rows, besides the input. A model counts by content, not by path."""
        options = {
            "--" + name.replace("_", "-"): value
            for name, value in self.options().items()
            if name not in ("inputs", "model", "detector")
        }
        models = {f"the {role}": value for role, value in self.settings.fingerprints().items()}
        release = {"the version": versions().get("discourse-miner"), "the schema": SCHEMA_VERSION}
        return options | models | release


@cache
def versions() -> dict[str, str]:
    """An uploaded working folder runs without being installed, and then has no version."""
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in _LIBRARIES}
    installed = {name: package.version for name, package in found.items() if package}
    return installed | {"schema": str(SCHEMA_VERSION)}


def output_url(output: str) -> str:
    url = _anchored(output).rstrip("/") or "/"
    is_relative = storage.is_local(output) and not Path(output).expanduser().is_absolute()
    if is_relative and _JOB_CONFIG in os.environ:
        raise MinerError(
            f"The output {output} is relative, and a submitted job runs in a temporary folder. "
            "Pass an absolute path on shared storage, or a URL."
        )
    if url.startswith("memory://"):
        raise MinerError("Workers cannot share a memory:// output. Pass a folder or a store.")
    if storage.is_local(url) and os.path.isfile(url):
        raise MinerError(f"The output {url} is a file. Pass a folder.")
    return url


def _anchored(url: str) -> str:
    """Each node has its own copy of an uploaded working folder, so paths in it stay relative."""
    url = url.removeprefix("file://").removeprefix("local://")
    if not storage.is_local(url):
        return url
    path = os.path.expanduser(url)
    job = json.loads(os.environ.get(_JOB_CONFIG, "{}"))
    uploaded = (job.get("runtime_env") or {}).get("working_dir")
    return os.path.normpath(path) if uploaded else os.path.abspath(path)
