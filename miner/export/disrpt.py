"""The DISRPT 2025 files: .tok and .conllu for connectives, .rels for relations."""

from collections.abc import Iterable
from itertools import groupby

from miner import senses
from miner.export.destination import Folder
from miner.export.documents import Relation
from miner.export.tokenised import Tokenised

RELS_HEADER = (
    "doc\tunit1_toks\tunit2_toks\tunit1_txt\tunit2_txt\tu1_raw\tu2_raw\ts1_toks\ts2_toks\t"
    "unit1_sent\tunit2_sent\tdir\trel_type\torig_label\tlabel\n"
)
# The shared task's labels, which are common to all frameworks, by PDTB-3's second level.
_LABELS = {
    "Comparison.Concession": "concession",
    "Comparison.Contrast": "contrast",
    "Comparison.Similarity": "mode",
    "Contingency.Cause": "causal",
    "Contingency.Condition": "condition",
    "Contingency.Negative-condition": "condition",
    "Contingency.Purpose": "purpose",
    "Expansion.Conjunction": "conjunction",
    "Expansion.Disjunction": "alternation",
    "Expansion.Equivalence": "reformulation",
    "Expansion.Exception": "contrast",
    "Expansion.Instantiation": "elaboration",
    "Expansion.Level-of-detail": "elaboration",
    "Expansion.Manner": "mode",
    "Expansion.Substitution": "contrast",
    "Temporal.Asynchronous": "temporal",
    "Temporal.Synchronous": "temporal",
}
_GAP = " <*> "
_NO_SYNTAX = "\t_" * 7


def write_disrpt(documents: Iterable[Tokenised], folder: Folder) -> None:
    for document in documents:
        stem, tags = f"mined_{document.split}", _connective_tags(document)
        folder.append(f"{stem}.tok", _tok(document, tags))
        folder.append(f"{stem}.conllu", _conllu(document, tags))
        if f"{stem}.rels" not in folder:
            folder.append(f"{stem}.rels", RELS_HEADER)
        for relation in document.document.relations:
            folder.append(f"{stem}.rels", _rels_line(document, relation))


def _connective_tags(document: Tokenised) -> list[str]:
    """Each part of a discontinuous connective begins anew, as in the shared task."""
    tags = ["Conn=O"] * len(document.words)
    for relation in document.document.relations:
        for run in _runs(document.tokens_in(relation["connective_spans"])):
            tags[run.start : run.stop] = ["Conn=B-conn"] + ["Conn=I-conn"] * (len(run) - 1)
    return tags


def _tok(document: Tokenised, tags: list[str]) -> str:
    lines = (f"{i + 1}\t{word}{_NO_SYNTAX}\t{tags[i]}\n" for i, word in enumerate(document.words))
    return f"# newdoc id = {document.name}\n{''.join(lines)}\n"


def _conllu(document: Tokenised, tags: list[str]) -> str:
    lines = [f"# newdoc id = {document.name}"]
    starts = set(document.starts)
    for number, sentence in enumerate(document.sentences):
        if document.opens_paragraph[number]:
            lines.append("# newpar")
        lines += [f"# sent_id = {document.name}-{number + 1}", f"# text = {document.raw(sentence)}"]
        for place, token in enumerate(sentence, 1):
            spacing = "|SpaceAfter=No" if document.ends[token] in starts else ""
            lines.append(f"{place}\t{document.words[token]}{_NO_SYNTAX}\t{tags[token]}{spacing}")
        lines.append("")
    return "\n".join(lines) + "\n"


def _rels_line(document: Tokenised, relation: Relation) -> str:
    arg1 = document.tokens_in(relation["arg1_spans"])
    # A DISRPT unit holds its connective, and the commas around it.
    arg2: list[int] = []
    for token in document.tokens_in(relation["arg2_spans"] + relation["connective_spans"]):
        if arg2 and arg2[-1] == token - 2 and document.words[token - 1] == ",":
            arg2.append(token - 1)
        arg2.append(token)
    units = [_runs(tokens) for tokens in sorted([arg1, arg2])]
    contexts = [_runs(_whole_sentences(document, unit)) for unit in units]

    def ranges(runs: list[range]) -> str:
        return ",".join(
            f"{run.start + 1}-{run.stop}" if len(run) > 1 else f"{run.stop}" for run in runs
        )

    def words(runs: list[range]) -> str:
        return _GAP.join(" ".join(document.words[run.start : run.stop]) for run in runs)

    fields = [
        document.name,
        *map(ranges, units),
        *map(words, units),
        *(_GAP.join(map(document.raw, unit)) for unit in units),
        *map(ranges, contexts),
        *map(words, contexts),
        "1<2" if arg1 < arg2 else "1>2",
        relation["type"],
        relation["sense"].lower(),
        _LABELS.get(senses.at_level(relation["sense"], 2), relation["sense"].lower()),
    ]
    return "\t".join(fields) + "\n"


def _whole_sentences(document: Tokenised, runs: list[range]) -> list[int]:
    numbers = sorted({document.sentence_of[token] for run in runs for token in run})
    return [token for number in numbers for token in document.sentences[number]]


def _runs(tokens: list[int]) -> list[range]:
    """Sorted token numbers as runs without gaps."""
    groups = groupby(enumerate(tokens), lambda pair: pair[1] - pair[0])
    runs = ([token for _, token in group] for _, group in groups)
    return [range(run[0], run[-1] + 1) for run in runs]
