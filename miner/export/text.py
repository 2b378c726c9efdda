"""The `text` format: documents with their predicted connectives written in, or tagged."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple

from miner.export.destination import Folder
from miner.export.documents import Document, Relation
from miner.export.sentences import common_words
from miner.text.language import Language

# English connectives that run straight on into their clause. The others take a comma.
_CONJUNCTION = re.compile(
    "after|although|and|as|because|before|but|by|if|in order|or|since|so|so that|that|then"
    "|though|unless|until|when|whereas|while|with|yet|.* of|.* to"
)
_COORDINATOR = re.compile(r"(?:and|but|or) ", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class Edit(NamedTuple):
    """Replaces text[at : at + len(recased)] with `inserted + recased`."""

    at: int
    inserted: str
    recased: str = ""


def write_text(
    batches: Iterable[list[Document]], tag: bool, language: Language, folder: Folder
) -> None:
    common = common_words(language)
    for documents in batches:
        for document in documents:
            edits = _tags(document) if tag else _connectives(document, common)
            text, inserted = _apply(document.text, edits)
            row = {"doc_id": document.doc_id, "text": text, "inserted": inserted}
            folder.append_json(f"{document.split}.jsonl", row)


def _tags(document: Document) -> list[Edit]:
    closing, opening = [], []
    for relation in document.relations:
        kind = relation["type"]
        start_tag = f'<{kind} sense="{html.escape(relation["sense"])}">'
        if kind == "implicit":
            element = f"{start_tag}{relation['connective']}</{kind}> "
            opening.append(Edit(_arg2_start(relation), element))
        for span in relation["connective_spans"]:
            opening.append(Edit(span["start"], start_tag))
            closing.append(Edit(span["end"], f"</{kind}>"))
    # At one offset: close, then a whole implicit element, then open.
    return closing + sorted(opening, key=lambda edit: not edit.inserted.endswith(" "))


def _connectives(document: Document, common: set[str]) -> list[Edit]:
    text = document.text
    # A capital is kept unless the word is known in lower case: "The" loses it, "Paris" does not.
    known = common | {word for word in _WORD.findall(text) if len(word) > 1}
    edits: dict[int, Edit] = {}
    for relation in sorted(document.relations, key=lambda relation: relation["confidence"]):
        at, connective = _arg2_start(relation), relation["connective"]
        if coordinator := _COORDINATOR.match(text, at):
            at = coordinator.end()  # "and then", not "then and"
        word = _WORD.match(text, at)
        first = word[0] if word else ""
        leads = at < relation["arg1_spans"][0]["start"] and first[:1].isupper()
        recased = ""
        inserted = connective + (" " if _CONJUNCTION.fullmatch(connective) else ", ")
        if not coordinator and (leads or not relation["within_sentence"]):
            inserted = inserted[0].upper() + inserted[1:]
            if first.istitle() and first.lower() in known:
                recased = first[0].lower()[0]
        if text[at - 1 : at].isalnum():
            inserted = " " + inserted
        edits[at] = Edit(at, inserted, recased)  # at one place, the most confident wins
    return list(edits.values())


def _arg2_start(relation: Relation) -> int:
    return relation["arg2_spans"][0]["start"]


def _apply(text: str, edits: list[Edit]) -> tuple[str, list[dict[str, int]]]:
    """The new text, and the spans of it that were inserted."""
    pieces, spans = [], []
    done = added = 0
    for at, inserted, recased in sorted(edits, key=lambda edit: edit.at):
        pieces += [text[done:at], inserted, recased]
        spans.append({"start": at + added, "end": at + added + len(inserted)})
        done, added = at + len(recased), added + len(inserted)
    return "".join(pieces) + text[done:], spans
