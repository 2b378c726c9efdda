"""What the readers of all formats hand back."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

# The last range of a file whose length is only estimated stops here.
END_OF_FILE = 1 << 62


class Extent(NamedTuple):
    """Positions `start` to `stop`, which hold about `size` bytes of text, evenly spread."""

    start: int
    stop: int
    size: int


@dataclass
class Survey:
    """What a quick look tells about a file. `types` has the wanted columns that it holds."""

    extents: list[Extent]
    documents: int
    types: dict[str, pa.DataType] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    open_ended: bool = False


@dataclass
class Block:
    """Consecutive documents, with the wanted columns that the file holds, in their own types."""

    rows: np.ndarray
    columns: dict[str, pa.Array]
    malformed: np.ndarray | bool = False
    problem: str | None = None
