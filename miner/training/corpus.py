"""Labelled text, whichever corpus it came from. Offsets count code points."""

from dataclasses import dataclass, field

Span = tuple[int, int]
Spans = tuple[Span, ...]

NO_CLASS = -1
# These types have no sense, and corpora differ in what they write for one.
SENSE_OF_TYPE = {name.lower(): (name,) for name in ("EntRel", "Hypophora", "NoRel")}
_WRITTEN = ("explicit", "altlex", "altlexc")


@dataclass(frozen=True)
class Relation:
    type: str  # explicit, implicit, entrel, altlex, altlexc, hypophora or norel
    senses: tuple[str, ...]  # any of them is right
    connective: str
    connective_spans: Spans
    arg1: Spans
    arg2: Spans


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    word_class: int  # an index into miner.detector.word_classes.NAMES, or NO_CLASS
    starts_sentence: bool
    starts_clause: bool


@dataclass
class Document:
    name: str
    text: str
    relations: list[Relation] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)  # empty if the corpus has no tokens
    marked: Spans | None = None  # the connectives of DISRPT's B and I labels, if it has them

    def connective_parts(self) -> Spans:
        """What token labels mark: connectives and AltLexes, each part of one on its own."""
        if self.marked is not None:
            return self.marked
        written = (relation for relation in self.relations if relation.type in _WRITTEN)
        return tuple(sorted({span for relation in written for span in relation.connective_spans}))


def span_text(text: str, spans: Spans) -> str:
    return " ".join(text[start:end] for start, end in spans)


def checked_spans(text: str, pairs: list[Span]) -> Spans:
    """The spans in order. Raises ValueError if one does not fit the text."""
    for start, end in pairs:
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"the span {start}..{end} is not in a text of {len(text)} characters")
    return tuple(sorted((int(start), int(end)) for start, end in pairs if start < end))


def word_spans(words: list[Word], numbers: set[int]) -> Spans:
    """One span for each run of these words, which are counted from 0."""
    starts = sorted(words[number].start for number in numbers if number - 1 not in numbers)
    ends = sorted(words[number].end for number in numbers if number + 1 not in numbers)
    return tuple(zip(starts, ends, strict=True))
