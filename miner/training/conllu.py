"""Read CoNLL-U as natural text, with GUM's `PDTB=` relations and DISRPT's connective labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from miner import senses
from miner.errors import MinerError
from miner.training.corpora.files import located, read_text
from miner.training.corpus import Document, Relation, Span, Spans, Word, word_spans
from miner.training.syntax import Row, word_class

_WORD_RANGE = re.compile(r"(\d+)(?:-(\d+))?")
# DISRPT wrote `Seg=B-Conn` until 2024, and `Conn=B-conn` since.
_TAGS = {"b-conn": "B", "i-conn": "I", "o": "O"}


@dataclass
class Sentence:
    document: str | None = None  # set on the first sentence of a document
    starts_paragraph: bool = False
    text: str = ""
    rows: list[tuple[int, Row]] = field(default_factory=list)  # with their line numbers


def read_conllu(path: Path) -> list[Document]:
    """The text follows `SpaceAfter=No` and multiword lines, with a blank line at `# newpar`.

    DISRPT's `.tok` files are CoNLL-U with one sentence a document.
    """
    groups: list[list[Sentence]] = []
    for sentence in read_sentences(path):
        if sentence.document is not None or not groups:
            groups.append([])
        groups[-1].append(sentence)
    documents = [to_document(path, group) for group in groups]
    if any(document.marked is not None for document in documents):
        # The older spelling has no label for O, so a document may show none at all.
        for document in documents:
            document.marked = document.marked or ()
    return documents


def read_sentences(path: Path) -> Iterator[Sentence]:
    sentence = Sentence()
    for number, line in enumerate([*read_text(path).split("\n"), ""], 1):
        key, _, value = (" ".join(part.split()) for part in line.partition("="))
        is_new_document = key.startswith("# newdoc")
        if sentence.rows and (is_new_document or not line.strip()):
            yield sentence
            sentence = Sentence()
        if is_new_document:
            sentence.document = value
        elif key == "# text":
            sentence.text = value
        elif line.startswith("#"):
            sentence.starts_paragraph |= key.split()[:2] == ["#", "newpar"]
        elif line.strip():
            columns = line.rstrip().split("\t")
            if len(columns) != 10:
                raise MinerError(
                    f"{path}:{number}: {len(columns)} columns; CoNLL-U has 10, separated by tabs."
                )
            if "." in columns[0]:  # an empty node, which has no text
                continue
            if not _WORD_RANGE.fullmatch(columns[0]):
                raise MinerError(f"{path}:{number}: {columns[0]!r} is not a word number.")
            sentence.rows.append((number, Row(*columns)))


def to_document(path: Path, sentences: list[Sentence]) -> Document:
    text = ""
    words: list[Word] = []
    notes: list[tuple[int, dict[str, str]]] = []  # per word: its line, and column 10
    for sentence in sentences:
        if sentence.starts_paragraph and text:
            text = text.rstrip() + "\n\n"
        rows = {row.id: row for _, row in sentence.rows}
        # Some corpora give the spacing only in `# text`.
        unread = "" if any("SpaceAfter" in row.misc for row in rows.values()) else sentence.text
        inside_until = cursor = surface_end = 0
        for number, row in sentence.rows:
            first, _, last = row.id.partition("-")
            misc = dict(item.partition("=")[::2] for item in row.misc.split("|"))
            if int(first) > inside_until:
                unread = unread[len(row.form) :] if unread.startswith(row.form) else ""
                is_attached = misc.get("SpaceAfter") == "No" or unread[:1].strip()
                unread = unread.lstrip()
                cursor, surface_end = len(text), len(text) + len(row.form)
                text += row.form + ("" if is_attached else " ")
                inside_until = int(last or first)
            if last:
                continue
            end = surface_end if int(first) == inside_until else cursor + len(row.form)
            start, cursor = min(cursor, surface_end - 1), min(end, surface_end)
            words.append(
                Word(start, cursor, word_class(row, rows), first == "1", "Discourse" in misc)
            )
            notes.append((number, misc))
    relations = []
    for number, misc in notes:
        for label in filter(None, misc.get("PDTB", "").split(";")):
            with located(path, number):
                relations.append(_relation(label, words))
    name = sentences[0].document or path.stem
    return Document(name, text.rstrip(), relations, words, _marked(path, words, notes))


def _marked(path: Path, words: list[Word], notes: list[tuple[int, dict[str, str]]]) -> Spans | None:
    """As in DISRPT's scorer, an I that follows no B is no connective."""
    spans: list[Span] = []
    is_labelled = is_open = False
    for word, (number, misc) in zip(words, notes, strict=True):
        label = misc.get("Conn", misc.get("Seg", ""))
        tag = _TAGS.get(label.lower())
        if tag is None and "Conn" in misc:
            raise MinerError(f"{path}:{number}: Conn={label} is not B-conn, I-conn or O.")
        is_labelled |= tag is not None and (tag != "O" or "Conn" in misc)
        is_open = tag == "B" or is_open and tag == "I"
        if is_open:
            spans.append((word.start if tag == "B" else spans.pop()[0], word.end))
    return tuple(spans) if is_labelled else None


def _relation(label: str, words: list[Word]) -> Relation:
    if label.count(":") != 5:
        raise ValueError(f"the relation {label!r} does not have six parts")
    kind, sense, connective, *ranges = label.split(":")
    connective_spans, arg1, arg2 = (parse_ranges(text, words) for text in ranges)
    return Relation(
        kind.lower(),
        (senses.normalise(sense),),
        connective.strip("_ "),
        connective_spans,
        arg1,
        arg2,
    )


def parse_ranges(ranges: str, words: list[Word]) -> Spans:
    """From 1-based inclusive word ranges such as `3-5,9`. Raises ValueError for a bad one."""
    numbers: set[int] = set()
    for item in filter(None, ranges.strip("_ ").split(",")):
        match = _WORD_RANGE.fullmatch(item.strip())
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= len(words):
            raise ValueError(f"{item!r} is not a range of the document's {len(words)} words")
        numbers.update(range(first - 1, last))
    return word_spans(words, numbers)
