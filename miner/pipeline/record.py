"""The run record, `OUT/_run.json`: what was mined, with what, and how it went."""

import json
from dataclasses import dataclass, field
from typing import Any

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.columns import Columns
from miner.pipeline.counts import Counts
from miner.pipeline.files import InputFile

RECORD_FILE = "_run.json"


@dataclass
class RunRecord:
    """A snapshot, saved every few seconds and when a run ends.

    `state` is "running", "interrupted", "failed" (some input was not mined: see `failures`) or
    "complete". `options` are named as in the command, with underscores. `models` are content
    fingerprints. `kept_columns` maps each kept input column to its name in the output. `seconds`
    has "startup" and "mining", summed over the runs that resumed this output. `counts` covers
    the `finished` units, which are given as [first, past the last] ranges of unit numbers.
    """

    tag: str
    options: dict[str, Any]
    versions: dict[str, str]
    models: dict[str, str]
    kept_columns: dict[str, str]
    started: str
    updated: str = ""
    state: str = "running"
    device: str = "cpu"
    seconds: dict[str, float] = field(default_factory=lambda: {"startup": 0.0, "mining": 0.0})
    counts: Counts = field(default_factory=Counts)
    failures: list[str] = field(default_factory=list)
    units: int = 0
    finished: list[list[int]] = field(default_factory=list)
    inputs: list[InputFile] = field(default_factory=list)
    sense_inventories: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> Columns:
        options = self.options
        return Columns(options["text_column"], options["id_column"], tuple(options["keep"]))

    def to_json(self) -> str:
        encoded = {"counts": vars(self.counts), "inputs": [file.to_json() for file in self.inputs]}
        # One line a field: with `indent`, a long list of inputs takes many times as long.
        lines = [
            f' "{name}": {json.dumps(value)}' for name, value in (vars(self) | encoded).items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}"

    def save(self, output: str) -> None:
        storage.write_atomically(f"{output}/{RECORD_FILE}", self.to_json().encode())


def read_record(output: str) -> RunRecord:
    """The record of the output folder at this path or URL. Raises MinerError if it has none."""
    if (record := find_record(output)) is None:
        raise MinerError(
            f"{storage.public(output)} is not a mined folder: it has no {RECORD_FILE}. "
            "Pass the output of `miner run`."
        )
    return record


def find_record(output: str) -> RunRecord | None:
    url = f"{output.rstrip('/')}/{RECORD_FILE}"
    if (text := storage.read_if_there(url)) is None:
        return None
    try:
        data = json.loads(text)
        inputs = [InputFile.from_json(file) for file in data["inputs"]]
        return RunRecord(**data | {"counts": Counts.from_json(data["counts"]), "inputs": inputs})
    except (ValueError, TypeError, KeyError):
        raise MinerError(
            f"{storage.public(url)} is not a run record. Remove it, and run `miner run` again."
        ) from None
