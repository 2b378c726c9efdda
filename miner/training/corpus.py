"""Labelled text, whichever corpus it came from. Offsets count code points."""

from dataclasses import dataclass, field

Spans = tuple[tuple[int, int], ...]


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
    word_class: int  # an index into miner.detector.word_classes.NAMES
    starts_sentence: bool
    starts_clause: bool


@dataclass
class Document:
    name: str
    text: str
    relations: list[Relation] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)  # empty if the corpus has no syntax


def span_text(text: str, spans: Spans) -> str:
    return " ".join(text[start:end] for start, end in spans)
