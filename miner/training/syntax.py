"""Derive the detector's word classes from Universal Dependencies annotation."""

from typing import NamedTuple

from miner.detector.word_classes import NAMES
from miner.training.corpus import NO_CLASS


class Row(NamedTuple):
    """A line of CoNLL-U."""

    id: str
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    deps: str
    misc: str


_BY_UPOS = {
    "NOUN": "noun",
    "PROPN": "name",
    "DET": "determiner",
    "ADJ": "adjective",
    "ADV": "adverb",
    "NUM": "number",
    "ADP": "preposition",
    "PART": "particle",
    "INTJ": "interjection",
}
_BY_SYMBOL = {
    symbol: name
    for name, symbols in {
        "comma": ",",
        "stop": ".!?…",
        "dash": ":;-–—",
        "bracket": "()[]{}",
        "quote": "\"'“”‘’«»",
    }.items()
    for symbol in symbols
}


def word_class(row: Row, sentence: dict[str, Row]) -> int:
    """`sentence` maps word numbers to their rows."""
    return NO_CLASS if row.upos == "_" else NAMES.index(_name(row, sentence))


def _name(row: Row, sentence: dict[str, Row]) -> str:
    head = sentence.get(row.head, row)
    if row.upos == "PUNCT":
        return _BY_SYMBOL.get(row.form[:1], "other")
    if row.upos == "CCONJ":
        return "clause_coordinator" if _heads_clause(head, sentence) else "coordinator"
    if row.deprel == "mark" or row.upos == "SCONJ":
        adverbial = head.deprel.startswith("advcl")
        if row.upos == "PART":
            return "purpose_to" if adverbial else "to"
        return "subordinator" if adverbial else "complementiser"
    if "PronType=Int" in row.feats or "PronType=Rel" in row.feats:
        return "subordinator" if row.upos == "ADV" and head.deprel == "advcl" else "wh_word"
    if row.upos == "PRON":
        if "Poss=Yes" in row.feats:
            return "determiner"
        return "subject_pronoun" if row.deprel.startswith(("nsubj", "expl")) else "pronoun"
    if row.upos == "AUX":
        return "finite_auxiliary" if "VerbForm=Fin" in row.feats else "auxiliary"
    if row.upos == "VERB":
        return _verb_name(row)
    return _BY_UPOS.get(row.upos, "other")


def _verb_name(row: Row) -> str:
    if "VerbForm=Inf" in row.feats or "Mood=Imp" in row.feats:
        return "bare_verb"
    is_past = "Tense=Past" in row.feats
    if "VerbForm=Fin" in row.feats or "VerbForm" not in row.feats:
        return "past_verb" if is_past else "finite_verb"
    if is_past:
        return "participle"
    return "adverbial_gerund" if row.deprel == "advcl" else "gerund"


def _heads_clause(head: Row, sentence: dict[str, Row]) -> bool:
    return head.upos in ("VERB", "AUX") or any(
        row.head == head.id and row.deprel.startswith(("nsubj", "cop")) for row in sentence.values()
    )
