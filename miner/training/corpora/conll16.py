"""Read the CoNLL-2016 shared task's `relations.json`, with the `raw` folder beside it."""

import json
from pathlib import Path
from typing import Any

from miner import senses
from miner.errors import MinerError
from miner.training.corpora.files import (
    located,
    numbered_lines,
    read_beside_wsj,
    read_text,
    visible_files,
)
from miner.training.corpus import Document, Relation, checked_spans

RELATIONS_FILE = "relations.json"


def read_conll16(path: Path) -> list[Document]:
    raw = path.parent / "raw"
    if not raw.is_dir():
        raise MinerError(f"{path} needs its texts. Put the folder `raw` beside it.")
    documents = {
        file.name: Document(file.name, read_beside_wsj(file, newline=""))
        for file in visible_files(raw)
    }
    for number, line in numbered_lines(read_text(path)):
        with located(path, number):
            try:
                entry = json.loads(line)
                if entry["DocID"] not in documents:
                    raise ValueError(f"{raw} has no text {entry['DocID']!r}")
                document = documents[entry["DocID"]]
                document.relations.append(_relation(entry, document.text))
            except KeyError as error:
                raise ValueError(f"the relation has no {error}") from None
            except (json.JSONDecodeError, TypeError, AttributeError):
                raise ValueError("this line is not one CoNLL-2016 relation in JSON") from None
    return list(documents.values())


def _relation(entry: dict[str, Any], text: str) -> Relation:
    if not isinstance(entry["Sense"], list):
        raise ValueError("Sense is not a list")
    connective, arg1, arg2 = (
        checked_spans(text, entry[part]["CharacterSpanList"])
        for part in ("Connective", "Arg1", "Arg2")
    )
    labels = tuple(map(senses.normalise, entry["Sense"]))
    written = entry["Connective"].get("RawText", "")
    return Relation(entry["Type"].lower(), labels, written, connective, arg1, arg2)
