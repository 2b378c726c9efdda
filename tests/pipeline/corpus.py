"""Made-up corpora, and the rows that they should give."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from miner.schema import RELATION_FIELDS
from miner.settings import Settings
from miner.stages import TreeStage, finish_explicit

EXPLICIT = Settings(relations="explicit")
_SUBJECTS = ("the baker", "our neighbour", "the café owner", "the old pilot", "her brother")
_DEEDS = ("left the town early", "sold the farm", "missed the last train", "wrote to the mayor")
_FRAMES = (
    "{} because {}.",
    "{}, but {}.",
    "Although {}, {}.",
    "{}. However, {}.",
    "{}. In those days {}.",
)


def make_texts(count: int, seed: int = 0, sentences: int = 4) -> list[str]:
    chance = random.Random(seed)

    def sentence() -> str:
        clauses = [f"{chance.choice(_SUBJECTS)} {chance.choice(_DEEDS)}" for _ in range(2)]
        text = chance.choice(_FRAMES).format(*clauses)
        return text[0].upper() + text[1:]

    return [" ".join(sentence() for _ in range(sentences)) for _ in range(count)]


def write_parquet(path: Path, columns: dict | Sequence[str | None], **options: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(columns if isinstance(columns, dict) else {"text": columns})
    pq.write_table(table, path, **options)
    return path


@cache
def _trees() -> TreeStage:
    return TreeStage(EXPLICIT)


def expected(texts: Sequence[str | None]) -> list[dict]:
    """The explicit relations of `texts` from one call of the stages, as `found` gives them."""
    mined = finish_explicit(_trees()(pa.array(texts, pa.large_string())), EXPLICIT)
    return mined.relations.rename_columns({"document": "row"}).to_pylist()


def found(output: Path, source: Path | str | None = None) -> list[dict]:
    """The relations in `output`, or those of one source, without their file's name and ids."""
    table = relations(output)
    if source is not None:
        table = table.filter(ds.field("source") == str(source))
    return table.select(["row", *(field.name for field in RELATION_FIELDS)]).to_pylist()


def relations(output: Path) -> pa.Table:
    """The sort is stable, so a document's relations stay in the order of their file."""
    return ds.dataset(output).to_table().sort_by([("source", "ascending"), ("row", "ascending")])


def documents(output: Path) -> pa.Table:
    return relations(output / "_documents")


def parts(output: Path) -> dict[str, int]:
    """The finished files, with the times at which they were written."""
    return {path.name: path.stat().st_mtime_ns for path in output.glob("*.parquet")}
