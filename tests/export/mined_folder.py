"""Writes mined folders whose relations a test chooses, with the pipeline's own writers."""

import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from miner.pipeline.counts import Counts
from miner.pipeline.files import identify
from miner.pipeline.output import OutputFolder, encode
from miner.pipeline.plan import Plan
from miner.pipeline.record import RunRecord
from miner.pipeline.request import Request
from miner.pipeline.units import Piece
from miner.schema import DOCUMENTS, RELATIONS

SENSE_OF = {
    "because": "Contingency.Cause.Reason",
    "so": "Contingency.Cause.Result",
    "but": "Comparison.Contrast",
    "however": "Comparison.Contrast",
    "for example": "Expansion.Instantiation.Arg2-as-instance",
    "": "EntRel",
}
_WORDS = (
    "river stone cloud garden window paper letter market winter candle bridge forest engine "
    "ladder pocket valley harbour meadow lantern orchard"
)


@dataclass
class Link:
    """Each part is text to find in the document; `|` separates the pieces of a broken one."""

    arg1: str
    connective: str
    arg2: str
    type: str = "explicit"
    within_sentence: bool = True
    confidence: float = 0.9
    sense: str | None = None  # by default, the connective's in SENSE_OF


@dataclass
class Doc:
    id: str
    text: str
    links: list[Link] = field(default_factory=list)
    genre: str | None = "news"
    skipped: str | None = None


def pair_doc(id: str, arg1: str, connective: str, arg2: str, **keywords) -> Doc:
    return Doc(id, f"{arg1} {connective} {arg2}", [Link(arg1, connective, arg2, **keywords)])


def random_docs(count: int, seed: int = 0) -> list[Doc]:
    """Three distinct pairs a document. A longer list starts with the shorter one."""
    rng = random.Random(seed)
    docs = []
    for number in range(count):
        text, links = "", []
        for connective in rng.choices(["because", "but", "so"], [6, 3, 1], k=3):
            arg1, arg2 = (" ".join(rng.choices(_WORDS.split(), k=9)) for _ in range(2))
            links.append(Link(arg1.capitalize(), connective, arg2, confidence=rng.random()))
            text += f"{links[-1].arg1} {connective} {arg2}. "
        docs.append(Doc(f"doc-{number}", text, links, genre=rng.choice(["news", "fiction"])))
    return docs


def write_mined(folder: Path, *shards: list[Doc], url: str | None = None, language="en") -> str:
    """One input file and one unit for each shard. Returns the mined folder."""
    folder.mkdir(exist_ok=True)
    output = OutputFolder(url or str(folder / "mined"))
    plan, counts = Plan({}, {"genre": pa.string()}, version=1), Counts()
    for number, docs in enumerate(shards):
        source = str(folder / f"shard-{number}.parquet")
        pq.write_table(pa.table({"text": [doc.text for doc in docs]}), source)
        plan.files[source] = identify(source, "parquet")
        plan.units[number] = (Piece(source, 0, len(docs), 1),)
        documents, relations = [], []
        for row, doc in enumerate(docs):
            origin = {"doc_id": doc.id, "source": source, "row": row, "genre": doc.genre}
            documents.append(origin | {"words": len(doc.text.split()), "skipped": doc.skipped})
            relations += [origin | _relation(doc.text, link) for link in doc.links]
        files = (
            encode(pa.Table.from_pylist(rows, schema.append(pa.field("genre", pa.string()))))
            for rows, schema in ((relations, RELATIONS), (documents, DOCUMENTS))
        )
        output.commit(plan.tag, number, *files)
        words = sum(document["words"] for document in documents)
        counts.add(Counts(words=words, relations=Counter(row["type"] for row in relations)))
    output.save_plan(plan)
    RunRecord(
        plan.tag,
        Request(tuple(plan.files)).options() | {"language": language},
        {},
        {"detector": "0123456789abcdef", "model": "fedcba9876543210"},
        {"genre": "genre"},
        "2027-01-01T00:00:00Z",
        state="complete",
        seconds={"startup": 1.0, "mining": 2.0},
        counts=counts,
        units=len(shards),
        inputs=list(plan.files.values()),
    ).save(output.url)
    return output.url


def _relation(text: str, link: Link) -> dict:
    row = {
        "type": link.type,
        "sense": link.sense or SENSE_OF.get(link.connective.lower(), "Expansion.Conjunction"),
        "confidence": link.confidence,
        "argument_confidence": 0.5,
        "within_sentence": link.within_sentence,
    }
    # The connective is the one that is nearest after the start of the earlier argument.
    earliest = min(text.index(part.split("|")[0]) for part in (link.arg1, link.arg2))
    for name in ("arg1", "connective", "arg2"):
        pieces = getattr(link, name).split("|")
        row[name], row[f"{name}_spans"] = " ".join(pieces), []
        if name != "connective" or link.type == "explicit":
            at = earliest if pieces[0] in text[earliest:] else 0
            for piece in pieces:
                start = text.index(piece, at)
                at = start + len(piece)
                row[f"{name}_spans"].append({"start": start, "end": at})
    return row
