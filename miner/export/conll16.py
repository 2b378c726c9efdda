"""The CoNLL-2016 layout: relations.json, parses.json and raw/ in a folder for each split."""

import json
import re
from collections.abc import Iterable
from itertools import count
from typing import Any

from miner.export.destination import Folder
from miner.export.documents import Relation
from miner.export.tokenised import Tokenised

_TYPES = {"explicit": "Explicit", "implicit": "Implicit", "entrel": "EntRel"}
_PARTS = {"Arg1": "arg1", "Arg2": "arg2", "Connective": "connective"}


def write_conll16(documents: Iterable[Tokenised], folder: Folder) -> None:
    ids = count(1)
    parse_files = set()
    for document in documents:
        # A reader may drop a byte-order mark, and every offset would be one out.
        raw = re.sub("^\ufeff", " ", document.document.text)
        folder.write(f"{document.split}/raw/{document.name}", raw)
        relations_file = f"{document.split}/relations.json"
        folder.append(relations_file, "")  # readers expect it even with no relation
        linkers: list[list[str]] = [[] for _ in document.words]
        for relation in document.document.relations:
            entry = _relation(document, relation, next(ids))
            folder.append_json(relations_file, entry)
            for part, role in (("Arg1", "arg1"), ("Arg2", "arg2"), ("Connective", "conn")):
                for token in entry[part]["TokenList"]:
                    linkers[token[2]].append(f"{role}_{entry['ID']}")

        # parses.json is one object, written a document at a time.
        name = f"{document.split}/parses.json"
        parse = json.dumps(_parse(document, linkers))
        folder.append(name, f'{"," if name in folder else "{"}"{document.name}": {parse}')
        parse_files.add(name)
    for name in parse_files:
        folder.append(name, "}\n")


def _relation(document: Tokenised, relation: Relation, number: int) -> dict[str, Any]:
    entry = {
        "DocID": document.name,
        "ID": number,
        "Type": _TYPES[relation["type"]],
        "Sense": [relation["sense"]],
    }
    for part, column in _PARTS.items():
        spans = relation[f"{column}_spans"]
        entry[part] = {
            "CharacterSpanList": [[span["start"], span["end"]] for span in spans],
            "RawText": relation[column],
            "TokenList": [_token(document, token) for token in document.tokens_in(spans)],
        }
    return entry


def _token(document: Tokenised, token: int) -> list[int]:
    sentence = document.sentence_of[token]
    place = token - document.sentences[sentence].start
    return [document.starts[token], document.ends[token], token, sentence, place]


def _parse(document: Tokenised, linkers: list[list[str]]) -> dict[str, Any]:
    """Tokens and sentences only: the miner has no tagger or parser."""

    def word(token: int) -> list[Any]:
        features = {
            "CharacterOffsetBegin": document.starts[token],
            "CharacterOffsetEnd": document.ends[token],
            "Linkers": linkers[token],
            "PartOfSpeech": "",
        }
        return [document.words[token], features]

    sentences = [
        {"dependencies": [], "parsetree": "(())\n", "words": list(map(word, sentence))}
        for sentence in document.sentences
    ]
    return {"sentences": sentences}
