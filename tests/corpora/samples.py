"""One small text of our own, written out in each corpus format."""

import json
from pathlib import Path

from miner.training.corpus import Document, span_text

TEXT = "If it rains, we stay. The ferry is late as a result. We wait."
SENTENCES = ["If it rains , we stay .", "The ferry is late as a result .", "We wait ."]
TAGS = ["BOOOOOO", "OOOOBIIO", "OOO"]
NEW_LABELS = {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"}
OLD_LABELS = {"B": "Seg=B-Conn", "I": "Seg=I-Conn", "O": "_"}

CONDITION, RESULT = "Contingency.Condition.Arg2-as-cond", "Contingency.Cause.Result"
# Type, sense, connective, Arg1, Arg2.
RELATIONS = [
    ("explicit", CONDITION, "If", "we stay", "it rains"),
    ("explicit", RESULT, "as a result", "If it rains, we stay", "The ferry is late"),
    ("implicit", RESULT, "so", "The ferry is late as a result", "We wait"),
]


def summary(document: Document) -> list[tuple[str, ...]]:
    return [
        (
            r.type,
            r.senses[0],
            r.connective,
            *(span_text(document.text, a) for a in (r.arg1, r.arg2)),
        )
        for r in document.relations
    ]


def write(path: Path, text: str, encoding: str = "utf-8") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def token_line(number: int, word: str, label: str) -> str:
    return f"{number}\t{word}" + "\t_" * 7 + f"\t{label}\n"


def conllu(labels: dict[str, str] = NEW_LABELS, name: str = "ferry") -> str:
    text = f"# newdoc id = {name}\n"
    for sentence, tags in zip(SENTENCES, TAGS, strict=True):
        text += f"# text = {sentence.replace(' ,', ',').replace(' .', '.')}\n"
        for number, (word, tag) in enumerate(zip(sentence.split(), tags, strict=True), 1):
            text += token_line(number, word, labels[tag])
        text += "\n"
    return text


def tok(labels: dict[str, str] = NEW_LABELS) -> str:
    pairs = enumerate(zip(" ".join(SENTENCES).split(), "".join(TAGS), strict=True), 1)
    return "# newdoc id = ferry\n" + "".join(token_line(n, w, labels[t]) for n, (w, t) in pairs)


RELS = (
    "doc\tunit1_toks\tunit2_toks\tdir\trel_type\torig_label\n"
    f"ferry\t1-3\t5-6\t1>2\texplicit\t{CONDITION.lower()}\n"
    f"ferry\t1-6\t8-14\t1<2\texplicit\t{RESULT.lower()}\n"
    f"ferry\t8-14\t16-17\t1<2\timplicit\t{RESULT.lower()};expansion.conjunction\n"
)


def _span(text: str, piece: str) -> tuple[int, int]:
    return text.index(piece), text.index(piece) + len(piece)


def pipes(text: str, version: int) -> str:
    size, places = {2: (48, (3, 9, 11, 22, 32)), 3: (34, (1, 7, 8, 14, 20))}[version]
    lines = ""
    for kind, sense, connective, *arguments in RELATIONS:
        fields = [kind.title()] + [""] * (size - 1)
        is_written = kind == "explicit"
        values = [
            "{}..{}".format(*_span(text, connective)) if is_written else "",
            "" if is_written else connective,
            sense,
            *("{}..{}".format(*_span(text, argument)) for argument in arguments),
        ]
        for place, value in zip(places, values, strict=True):
            fields[place] = value
        lines += "|".join(fields) + "\n"
    return lines


def conll16(name: str) -> str:
    def part(piece: str, is_written: bool = True) -> dict:
        return {"RawText": piece, "CharacterSpanList": [_span(TEXT, piece)] if is_written else []}

    entries = (
        {
            "DocID": name,
            "Type": kind.title(),
            "Sense": [sense],
            "Arg1": part(one),
            "Arg2": part(two),
        }
        | {"Connective": part(connective, kind == "explicit")}
        for kind, sense, connective, one, two in RELATIONS
    )
    return "".join(json.dumps(entry) + "\n" for entry in entries)
