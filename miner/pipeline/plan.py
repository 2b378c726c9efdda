"""The saved plan of an output folder, and what a later run may change in it."""

import base64
import json
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from miner.errors import MinerError
from miner.pipeline.files import InputFile
from miner.pipeline.units import Piece, Unit


@dataclass(frozen=True)
class Plan:
    """`recipe` is all that decides the rows, besides the input. A unit's number is never reused.

    `tag` is in the name of every output file, and `--overwrite` changes it, so that a worker left
    over from an earlier plan cannot pass its files off as this plan's.
    """

    recipe: dict[str, Any]
    kept: dict[str, pa.DataType]
    files: dict[str, InputFile] = field(default_factory=dict)
    units: dict[int, Unit] = field(default_factory=dict)
    next_number: int = 0
    version: int = 0
    tag: str = field(default_factory=lambda: secrets.token_hex(4))
    earlier_tags: tuple[str, ...] = ()

    def check_recipe(self, recipe: dict[str, Any], output: str) -> None:
        _refuse(output, _differences(self.recipe, recipe))

    def check_inputs(
        self,
        files: dict[str, InputFile],
        kept: dict[str, pa.DataType],
        damaged: Collection[str],
        output: str,
    ) -> None:
        """Files may be added. Only the empty and the `damaged` ones may change or go."""
        changes = _differences(
            *(
                {f"the type of {name}": t for name, t in types.items()}
                for types in (self.kept, kept)
            )
        )
        mined = {piece.source for unit in self.units.values() for piece in unit}
        for source in sorted(mined.difference(damaged)):
            if source not in files:
                changes.append(f"{source} is no longer among the readable inputs")
            elif files[source] != self.files[source]:
                changes.append(f"{source} has changed")
        if self.recipe["--limit"] and not changes and files != self.files:
            changes.append("--limit now picks other documents")
        _refuse(output, changes)

    def revised(self, files: dict[str, InputFile], new_units: list[Unit]) -> "Plan":
        """Add units for new files, and drop the pieces of files that were repaired or removed."""
        gone = {source for source, file in self.files.items() if files.get(source) != file}
        units, remnants = {}, []
        for number, unit in self.units.items():
            remnant = tuple(piece for piece in unit if piece.source not in gone)
            if remnant == unit:
                units[number] = unit
            elif remnant:
                remnants.append(remnant)
        # A corpus with no documents still gets one file, so that readers find the schema.
        added = remnants + new_units or ([] if units else [()])
        return replace(
            self,
            files=files,
            units=units | dict(enumerate(added, self.next_number)),
            next_number=self.next_number + len(added),
            version=self.version + 1,
        )

    def to_json(self) -> bytes:
        index = {source: position for position, source in enumerate(self.files)}
        encoded = {
            "kept": base64.b64encode(pa.schema(self.kept).serialize()).decode(),
            "files": [file.to_json() for file in self.files.values()],
            "units": {
                number: [(index[piece.source], *piece[1:]) for piece in unit]
                for number, unit in self.units.items()
            },
        }
        return json.dumps(vars(self) | encoded, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "Plan":
        data = json.loads(text)
        files = [InputFile.from_json(file) for file in data["files"]]
        kept = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(data["kept"])))
        decoded = {
            "kept": {column.name: column.type for column in kept},
            "files": {file.source: file for file in files},
            "units": {
                int(number): tuple(Piece(files[file].source, *rest) for file, *rest in unit)
                for number, unit in data["units"].items()
            },
            "earlier_tags": tuple(data["earlier_tags"]),
        }
        return cls(**data | decoded)


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [
        f"{name} was {_shown(old.get(name))} and is now {_shown(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _refuse(output: str, changes: list[str]) -> None:
    if changes:
        more = f"; and {len(changes) - 2:,} more" if len(changes) > 2 else ""
        raise MinerError(
            f"{output} holds a different run: {'; '.join(changes[:2])}{more}. "
            "Undo that, choose another output, or pass --overwrite."
        )


def _shown(value: Any) -> str:
    if isinstance(value, list):
        value = ", ".join(value) or None
    return "unset" if value is None else str(value)
