"""Read pipe files with their raw text: PDTB-2, PDTB-3, and corpora that follow PDTB-3."""

import re
from pathlib import Path
from typing import NamedTuple

from miner import senses
from miner.errors import MinerError
from miner.training.corpora.files import located, numbered_lines, read_beside_wsj, visible_files
from miner.training.corpus import (
    SENSE_OF_TYPE,
    Document,
    Relation,
    Span,
    Spans,
    checked_spans,
    span_text,
)


class _Fields(NamedTuple):
    connective_spans: int
    implicit_connective: int
    senses: tuple[int, ...]
    arg1: int
    arg2: int
    verdict: int | None  # the adjudicator's


# By the number of fields in a line.
_LAYOUTS = {
    48: _Fields(3, 9, (11, 12, 13, 14), 22, 32, None),
    34: _Fields(1, 7, (8, 9, 11, 12), 14, 20, 27),
}
_TYPES = ("Explicit", "Implicit", "AltLex", "AltLexC", "EntRel", "Hypophora", "NoRel")
_ANNOTATION_FOLDERS = ("gold", "ann", "pipe")
_SPAN = re.compile(r"(\d+)\.\.(\d+)")


def pipe_files(folder: Path) -> list[Path]:
    """The annotation files of a folder that has `raw` in it, or in its `data`."""
    root = folder / "data" if (folder / "data" / "raw").is_dir() else folder
    files = [file for name in _ANNOTATION_FOLDERS for file in visible_files(root / name)]
    return files or sorted(folder.glob("*/[!.]*.pipe"))


def read_pipes(path: Path) -> list[Document]:
    # Offsets count a line break as one character, however the raw file spells it.
    text = read_beside_wsj(_raw_file(path))
    relations = []
    for number, line in numbered_lines(read_beside_wsj(path)):
        fields = [field.strip() for field in line.split("|")]
        with located(path, number):
            layout = _LAYOUTS.get(len(fields))
            if layout is None:
                raise ValueError(f"{len(fields)} fields; PDTB-2 has 48, and PDTB-3 has 34")
            if layout.verdict is None or fields[layout.verdict] != "Rejected":
                relations.append(_relation(fields, layout, text))
    return [Document(path.stem, text, relations)]


def _raw_file(path: Path) -> Path:
    name = path.stem if path.suffix.lower() == ".pipe" else path.name
    section = path.absolute().parent
    for root in section.parents[:2]:
        for raw in root / "raw" / section.name / name, root / "raw" / name:
            if raw.is_file():
                return raw
    raise MinerError(
        f"No raw text for {path}. A pipe file gold/{section.name}/{path.name} needs "
        f"raw/{section.name}/{name}; other corpora end in .conllu, .tok, .rels or .json."
    )


def _relation(fields: list[str], layout: _Fields, text: str) -> Relation:
    kind = fields[0]
    if kind not in _TYPES:
        raise ValueError(f"the type {kind!r} is none of {', '.join(_TYPES)}")
    spans, arg1, arg2 = (
        _spans(fields[field], text) for field in (layout.connective_spans, layout.arg1, layout.arg2)
    )
    spans = tuple(sorted({_whole_words(text, span) for span in spans}))
    labels = tuple(senses.normalise(fields[field]) for field in layout.senses if fields[field])
    labels = SENSE_OF_TYPE.get(kind.lower(), labels)
    connective = span_text(text, spans) or fields[layout.implicit_connective].strip("_")
    return Relation(kind.lower(), labels, connective, spans, arg1, arg2)


def _spans(field: str, text: str) -> Spans:
    pairs = []
    for item in filter(None, field.split(";")):
        match = _SPAN.fullmatch(item)
        if not match:
            raise ValueError(f"{item!r} is not a span such as 238..244")
        pairs.append((int(match[1]), int(match[2])))
    return checked_spans(text, pairs)


def _whole_words(text: str, span: Span) -> Span:
    """A suffix counts as its whole word, and a comma that was swept up is left out."""
    start, end = span
    while end - start > 1 and not text[start].isalnum():
        start += 1
    while end - start > 1 and not text[end - 1].isalnum():
        end -= 1
    while start > 0 and text[start - 1 : start + 1].isalpha():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalpha():
        end += 1
    return start, end
