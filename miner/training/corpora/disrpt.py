"""Read DISRPT's `.rels` files, whose token numbers point into the `.conllu` or `.tok` beside."""

from dataclasses import replace
from pathlib import Path

from miner import senses
from miner.errors import MinerError
from miner.training.conllu import parse_ranges, read_conllu
from miner.training.corpora.files import located, numbered_lines, read_text
from miner.training.corpus import SENSE_OF_TYPE, Document, Relation, Span, Spans, span_text

TOKEN_SUFFIXES = (".conllu", ".tok")

_COLUMNS = ("doc", "unit1_toks", "unit2_toks", "dir", "orig_label")
_UNTYPED = ""  # older editions have no `rel_type`
_AGAINST_DIRECTION = 30  # in letters of distance
_CLASSES = {senses.at_level(sense, 1).lower() for sense in senses.PDTB3}


def read_rels(path: Path) -> list[Document]:
    beside = [file for suffix in TOKEN_SUFFIXES if (file := path.with_suffix(suffix)).is_file()]
    if not beside:
        raise MinerError(f"{path} needs its tokens. Put {path.stem}.conllu or .tok beside it.")
    documents = {item.name: replace(item, relations=[]) for item in read_conllu(beside[0])}
    lines = numbered_lines(read_text(path))
    number, header = next(lines, (1, ""))
    columns = header.rstrip().split("\t")
    if missing := [name for name in _COLUMNS if name not in columns]:
        raise MinerError(f"{path}:{number}: the header has no column {missing[0]!r}.")
    for number, line in lines:
        with located(path, number):
            fields = line.rstrip().split("\t")
            if len(fields) != len(columns):
                raise ValueError(f"{len(fields)} columns; the header has {len(columns)}")
            row = dict(zip(columns, fields, strict=True))
            if row["doc"] not in documents:
                raise ValueError(f"{beside[0].name} has no document {row['doc']!r}")
            documents[row["doc"]].relations.append(_relation(row, documents[row["doc"]]))
    for document in documents.values():
        _attach_connectives(document)
    return list(documents.values())


def _relation(row: dict[str, str], document: Document) -> Relation:
    if row["dir"] not in ("1<2", "1>2"):
        raise ValueError(f"the direction is {row['dir']!r}, not 1<2 or 1>2")
    units = [parse_ranges(row[f"unit{unit}_toks"], document.words) for unit in (1, 2)]
    arg1, arg2 = units if row["dir"] == "1<2" else reversed(units)
    labels = tuple(map(_sense, row["orig_label"].split(";")))
    kind = row.get("rel_type", _UNTYPED).lower()
    return Relation(kind, SENSE_OF_TYPE.get(kind, labels), "", (), arg1, arg2)


def _sense(label: str) -> str:
    """DISRPT's labels are in lower case, but `expansion` is the class of Expansion.Conjunction."""
    parts = senses.normalise(label).split(".")
    if parts[0] in _CLASSES:
        parts = [part.capitalize() for part in parts]
    return ".".join(parts)


def _attach_connectives(document: Document) -> None:
    """`.rels` does not name connectives: give each explicit relation one that is marked.

    The closest pairs of a connective and a unit are joined first, and each is used once. That
    unit is Arg2, even where `dir` says otherwise, as it may for a symmetric sense.
    """
    text, relations = document.text, document.relations
    pairs = [
        (distance + _AGAINST_DIRECTION * is_swapped, is_swapped, index, span)
        for index, relation in enumerate(relations)
        if relation.type in ("explicit", _UNTYPED)
        for is_swapped, unit in enumerate((relation.arg2, relation.arg1))
        for span in document.marked or ()
        if (distance := _distance(text, span, unit)) is not None
    ]
    taken: set[Span] = set()
    for distance, is_swapped, index, span in sorted(pairs):
        relation = relations[index]
        is_plausible = relation.type == "explicit" or distance <= 1
        if is_plausible and span not in taken and not relation.connective_spans:
            taken.add(span)
            arg1, arg2 = (relation.arg1, relation.arg2)[:: -1 if is_swapped else 1]
            relations[index] = replace(
                relation,
                type="explicit",
                connective=span_text(text, (span,)),
                connective_spans=(span,),
                arg1=arg1,
                arg2=_without(text, arg2, span) or arg2,
            )
    document.relations = [replace(item, type=item.type or "implicit") for item in relations]


def _distance(text: str, connective: Span, unit: Spans) -> int | None:
    """Letters from a connective to the unit's nearer edge; None if it is not in or next to it.

    The end counts one more than the start, where most connectives stand.
    """
    if not unit:
        return None
    (start, end), first, last = connective, unit[0][0], unit[-1][1]
    if first <= start and end <= last:
        return min(_letters(text[first:start]), 1 + _letters(text[end:last]))
    if 0 <= first - end <= 2 and not text[end:first].strip(", "):
        return 0
    return 1 if start == last + 1 and text[last] == " " and text[last - 1].isalnum() else None


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _without(text: str, spans: Spans, hole: Span) -> Spans:
    """A DISRPT unit may hold its connective; a PDTB argument does not."""
    pieces = []
    for start, end in spans:
        for first, stop in (start, min(end, hole[0])), (max(start, hole[1]), end):
            piece = text[first:stop]
            if _letters(piece):
                pieces.append((stop - len(piece.lstrip(", ")), first + len(piece.rstrip(", "))))
    return tuple(pieces)
