"""Read CoNLL-U treebanks as natural text, with GUM's `PDTB=` relations where they occur."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from miner import senses
from miner.errors import MinerError
from miner.training.corpus import Document, Relation, Spans, Word
from miner.training.syntax import Row, word_class


@dataclass
class _Sentence:
    document: str | None = None  # set on the first sentence of a document
    starts_paragraph: bool = False
    rows: list[tuple[int, Row]] = field(default_factory=list)  # with their line numbers


def read_conllu(path: Path) -> list[Document]:
    """The text follows `SpaceAfter=No` and multiword lines, with a blank line at `# newpar`."""
    groups: list[list[_Sentence]] = []
    for sentence in _sentences(path):
        if sentence.document is not None or not groups:
            groups.append([])
        groups[-1].append(sentence)
    return [_document(path, group) for group in groups]


def _sentences(path: Path) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for number, line in enumerate([*path.read_text("utf-8-sig").split("\n"), ""], 1):
        if line.startswith("# newdoc"):
            sentence.document = line.partition("=")[2].strip()
        elif line.startswith("#"):
            sentence.starts_paragraph |= line.split()[:2] == ["#", "newpar"]
        elif line.strip():
            columns = line.split("\t")
            if len(columns) != 10:
                raise MinerError(f"{path}:{number}: {len(columns)} columns; CoNLL-U has 10.")
            if "." not in columns[0]:  # empty nodes have no text
                sentence.rows.append((number, Row(*columns)))
        elif sentence.rows:
            yield sentence
            sentence = _Sentence()


def _document(path: Path, sentences: list[_Sentence]) -> Document:
    text = ""
    words: list[Word] = []
    labels: list[tuple[int, str]] = []
    for sentence in sentences:
        if sentence.starts_paragraph and text:
            text = text.rstrip() + "\n\n"
        rows = {row.id: row for _, row in sentence.rows}
        inside_until = cursor = surface_end = 0
        for number, row in sentence.rows:
            first, _, last = row.id.partition("-")
            if not (first + last).isdigit():
                raise MinerError(f"{path}:{number}: {row.id!r} is not a word number.")
            misc = dict(item.partition("=")[::2] for item in row.misc.split("|"))
            if int(first) > inside_until:
                cursor, surface_end = len(text), len(text) + len(row.form)
                text += row.form + ("" if misc.get("SpaceAfter") == "No" else " ")
                inside_until = int(last or first)
            if last:
                continue
            end = surface_end if int(first) == inside_until else cursor + len(row.form)
            start, cursor = min(cursor, surface_end - 1), min(end, surface_end)
            words.append(
                Word(start, cursor, word_class(row, rows), first == "1", "Discourse" in misc)
            )
            labels += [(number, label) for label in misc.get("PDTB", "").split(";") if label]
    relations = []
    for number, label in labels:
        try:
            relations.append(_relation(label, words))
        except (ValueError, IndexError):
            raise MinerError(f"{path}:{number}: cannot read the relation {label!r}.") from None
    return Document(sentences[0].document or path.stem, text.rstrip(), relations, words)


def _relation(label: str, words: list[Word]) -> Relation:
    kind, sense, connective, *ranges = label.split(":")
    connective_spans, arg1, arg2 = (_spans(text, words) for text in ranges)
    return Relation(
        kind.lower(),
        (senses.normalise(sense),),
        connective.strip("_ "),
        connective_spans,
        arg1,
        arg2,
    )


def _spans(ranges: str, words: list[Word]) -> Spans:
    """From 1-based inclusive word ranges such as `3-5,9`."""
    numbers: set[int] = set()
    for item in ranges.strip("_ ").split(","):
        if item:
            first, _, last = item.partition("-")
            numbers.update(range(int(first) - 1, int(last or first)))
    starts = sorted(words[number].start for number in numbers if number - 1 not in numbers)
    ends = sorted(words[number].end for number in numbers if number + 1 not in numbers)
    return tuple(zip(starts, ends, strict=True))
