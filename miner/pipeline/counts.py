"""What was read and what was found, for one unit or for many."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Counts:
    """`documents` equals `mined` plus the `skipped`, which are counted by reason.

    `relations` are counted by type. `repaired` documents held invalid UTF-8. `damaged` maps each
    file that turned out corrupt to a message, and `crashed` names the documents that were skipped
    because they kill their worker.
    """

    documents: int = 0
    mined: int = 0
    words: int = 0
    text_bytes: int = 0
    repaired: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    relations: Counter[str] = field(default_factory=Counter)
    damaged: dict[str, str] = field(default_factory=dict)
    crashed: list[str] = field(default_factory=list)

    def add(self, other: "Counts") -> None:
        self.documents += other.documents
        self.mined += other.mined
        self.words += other.words
        self.text_bytes += other.text_bytes
        self.repaired += other.repaired
        self.skipped.update(other.skipped)
        self.relations.update(other.relations)
        self.damaged.update(other.damaged)
        self.crashed.extend(other.crashed)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Counts":
        total = cls()
        total.add(cls(**data))
        return total
