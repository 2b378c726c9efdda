"""The dataset card: what the export holds, who labelled it and what each step removed."""

import json
import re
from collections.abc import Iterable, Sequence

from miner.export.options import PAIR_FORMATS, ExportOptions
from miner.export.pairs import NO_CONNECTIVE
from miner.export.selection import SPLITS
from miner.export.tally import Tally
from miner.mined import MinedRun

_SHAPES = {
    "pairs": "Parquet with `sentence1` (Arg1), `sentence2` (Arg2), `label` and `doc_id`.",
    "cloze": (
        "JSON Lines with `doc_id`, `arg1`, `arg2`, `connective`, `sense`, `type`, and `text`, "
        "which has `<mask>` in the connective's place."
    ),
    "chat": "JSON Lines with `doc_id` and `messages`: a question about a pair, and its label.",
    "discovery": "Tab-separated `s1`, `s2` and the marker `y`, with a header and no quoting.",
    "dissent": "Tab-separated Arg1, Arg2 and marker, with no header and no quoting.",
    "text": "JSON Lines with `doc_id`, `text`, and the spans of it that were `inserted`.",
    "disrpt": "DISRPT `.rels`, `.tok` and `.conllu` files, with no tags or trees.",
    "conll16": "CoNLL-2016 `relations.json`, `parses.json` and `raw/`, with no tags or trees.",
}
# The formats that `datasets.load_dataset` opens, and their files.
_DATA_FILES = {"pairs": "{}-*.parquet", "cloze": "{}.jsonl", "chat": "{}.jsonl", "text": "{}.jsonl"}
_LABELS_SHOWN = 50


def make_card(mined: MinedRun, options: ExportOptions, tally: Tally) -> str:
    sizes = tally.splits if options.format in PAIR_FORMATS else tally.documents
    splits = [split for split in SPLITS if sizes[split]]
    models = [f"- {role}: {_code(name)}" for role, name in mined.models.items()]
    steps = [("Mined", "", f"{tally.read:,}")]
    left = tally.read
    for reason, removed in tally.removed.items():
        left -= removed
        steps.append((reason, f"{removed:,}", f"{left:,}"))
    least = mined.record.options["min_confidence"]
    labels = sorted(tally.labels.items(), key=lambda item: (-item[1], item[0]))
    sections = [
        _front_matter(options.format, splits),
        f"# Discourse relations: {options.format}",
        _SHAPES[options.format],
        "**The labels are model-labelled**, and no person has checked them. An explicit "
        "connective is the author's own word. Discourse Miner's models predicted the rest: "
        "which words are connectives, the arguments, the senses and every implicit connective.",
        "\n".join(models),
        "The text keeps the licence of its source, and may hold personal or offensive content."
        + (" The run that mined it was not complete." if mined.is_partial else ""),
        "## Splits",
        "A hash of `doc_id` picks the split, so no document is in two."
        + ("" if options.format in PAIR_FORMATS else " Repeated documents are not removed."),
        _split_table(tally, splits),
        "## What each step removed",
        _table(("Step", "Removed", "Relations left"), steps),
        "## Types and labels",
        _table(
            ("Type", "Relations"), ((kind, f"{n:,}") for kind, n in sorted(tally.types.items()))
        ),
        f"There are {len(labels):,} labels."
        + (f" `{NO_CONNECTIVE}` is EntRel's." if NO_CONNECTIVE in tally.labels else "")
        + (f" These are the {_LABELS_SHOWN} most frequent." if labels[_LABELS_SHOWN:] else ""),
        _table(
            ("Label", "Relations"),
            ((_code(label), f"{n:,}") for label, n in labels[:_LABELS_SHOWN]),
        ),
        "## Options",
        f"Mined with `--min-confidence {least}`, and exported with:",
        "\n".join(
            f"- `{flag}`: {_value(flag, value)}" for flag, value in options.in_effect().items()
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _front_matter(format: str, splits: list[str]) -> str:
    lines = [
        "---",
        "annotations_creators:",
        "- machine-generated",
        "tags:",
        "- discourse-relations",
    ]
    if format in _DATA_FILES:
        # `datasets` fails on a split with no rows, so only the others are listed.
        files = [{"split": split, "path": _DATA_FILES[format].format(split)} for split in splits]
        lines += ["configs:", "- config_name: default", f"  data_files: {json.dumps(files)}"]
    return "\n".join([*lines, "---"])


def _split_table(tally: Tally, splits: list[str]) -> str:
    columns = {"Relations": tally.splits}
    if tally.documents:
        columns["Documents"] = tally.documents
    rows = ([split, *(f"{counts[split]:,}" for counts in columns.values())] for split in splits)
    return _table(("Split", *columns), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (header, rule, *rows)
    )


def _value(flag: str, value: object) -> str:
    if not isinstance(value, tuple):
        return "not set" if value is None else str(value).lower()
    if flag == "--exclude":
        # Cards get published, and a full path or URL may hold a user's name or a token.
        value = tuple(url.partition("?")[0].rstrip("/").rpartition("/")[2] for url in value)
    return ", ".join(map(_code, value)) or "not set"


def _code(text: str) -> str:
    """Text as a Markdown code span, inside which nothing is markup."""
    text = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
