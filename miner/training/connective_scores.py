"""Score connective detection as DISRPT does, and break it down as the paper's Table 5 does."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from miner.detector.lexicon import without_overlaps
from miner.detector.model import Detector
from miner.text.segments import Segments, segment
from miner.training.corpus import Document, Span
from miner.training.scoring import f1_scores, percent

_OUTCOMES = ("tp", "tn", "fp", "fn")
_CONTEXT = 45  # characters on each side of an example
_EXAMPLES = 3  # kept for each connective and kind of error
_SHOWN = 8  # connectives whose errors are printed


@dataclass
class Breakdown:
    """By connective, as it is written."""

    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    errors: defaultdict[tuple[str, str], list[str]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def scores(self) -> dict[str, float]:
        """Micro-averaged over exact spans, in percent."""
        total = sum(self.counts.values(), Counter[str]())
        tp, found, gold = total["tp"], total["tp"] + total["fp"], total["tp"] + total["fn"]
        return f1_scores("connective", tp, found, gold)

    def rows(self) -> list[dict]:
        """The most used connectives come first."""
        rows: list[dict] = [
            {"connective": form}
            | {outcome: counts[outcome] for outcome in _OUTCOMES}
            | {"accuracy": percent(counts["tp"] + counts["tn"], counts.total())}
            | {f"{kind}_examples": self.errors[form, kind][:_EXAMPLES] for kind in ("fp", "fn")}
            for form, counts in self.counts.items()
        ]
        return sorted(rows, key=lambda row: (-row["tp"] - row["fn"], row["connective"]))


def find_parts(detector: Detector, texts: list[str]) -> list[set[Span]]:
    """Each text's connectives. As in DISRPT, each part of `if ... then` is one."""
    segments = segment(pa.array(texts, pa.large_string()), detector.language)
    anchors, logits = detector.score_connectives(detector.weights.tagger.tag(segments))
    anchors = anchors.take(without_overlaps(anchors, logits, detector.threshold))
    return to_spans(segments, np.column_stack(anchors[1:]).reshape(-1, 2), len(texts))


def to_spans(segments: Segments, ranges: np.ndarray, texts: int) -> list[set[Span]]:
    """Token ranges [n, 2] as each text's spans of characters. Empty ranges are left out."""
    found: list[set[Span]] = [set() for _ in range(texts)]
    tokens = segments.tokens
    for start, end in ranges:
        if start < end:
            text = segments.document[segments.sentence[start]]
            found[text].add((int(tokens.start[start]), int(tokens.end[end - 1])))
    return found


def score_connectives(detector: Detector, documents: list[Document]) -> tuple[Breakdown, float]:
    return score_finder(partial(find_parts, detector), documents)


def score_finder(
    find: Callable[[list[str]], list[set[Span]]], documents: list[Document]
) -> tuple[Breakdown, float]:
    """The breakdown, and the seconds from raw texts to spans."""
    texts = [document.text for document in documents]
    find([texts[0][:1000]])  # loads the compiled code
    started = time.perf_counter()
    found = find(texts)
    seconds = time.perf_counter() - started
    return break_down(documents, found), seconds


def break_down(documents: list[Document], found: list[set[Span]]) -> Breakdown:
    """A true negative is an occurrence that touches no labelled or predicted connective."""
    result = Breakdown()
    unlabelled = []
    for document, predicted in zip(documents, found, strict=True):
        text, gold = document.text, set(document.connective_parts())
        characters = list(text)
        for span in sorted(gold | predicted):
            start, end = span
            form = _one_line(text[start:end])
            outcome = "fp" if span not in gold else "tp" if span in predicted else "fn"
            result.counts[form][outcome] += 1
            if outcome != "tp":
                before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
                example = _one_line(f"{document.name}: {before}[{form}]{after}")
                result.errors[form, outcome].append(example)
            characters[start:end] = "\0" * (end - start)
        unlabelled.append(_one_line("".join(characters)))
    rest = "\n".join(unlabelled)
    for form, counts in result.counts.items():
        # The look behind comes last, which lets the search skip ahead to the literal.
        literal = re.escape(form)
        counts["tn"] = len(re.findall(rf"{literal}(?![\w-])(?<![\w-]{literal})", rest))
    return result


def format_breakdown(breakdown: Breakdown) -> str:
    rows = breakdown.rows()
    line = "{connective:<28}{tp:>6}{tn:>6}{fp:>6}{fn:>6}{accuracy:>10}".format
    header = line(connective="connective", accuracy="accuracy", **{o: o.upper() for o in _OUTCOMES})
    lines = [header, *(line(**row) for row in rows), ""]
    for row in sorted(rows, key=lambda row: -row["fp"] - row["fn"])[:_SHOWN]:
        for kind in "fp", "fn":
            lines += [f"{kind.upper()}  {example}" for example in row[f"{kind}_examples"][:1]]
    return "\n".join(lines)


def _one_line(text: str) -> str:
    return " ".join(text.split())
