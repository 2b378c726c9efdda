"""The files of each format that holds pairs. No field of a pair has a tab or a line break."""

from collections.abc import Iterable

import polars as pl

from miner.export.destination import Folder
from miner.export.options import ExportOptions
from miner.export.pairs import NO_CONNECTIVE

_INSTRUCTIONS = {
    "connective": (
        "Which discourse connective links the second argument to the first? "
        f"Answer with the connective alone, or {NO_CONNECTIVE} if none fits."
    ),
    "sense": (
        "Which discourse relation holds between the two arguments? "
        "Answer with its PDTB sense alone, to level {level}."
    ),
}


def write_pairs(batches: Iterable[pl.DataFrame], options: ExportOptions, folder: Folder) -> None:
    for number, batch in enumerate(batches):
        for (split,), pairs in batch.group_by("split"):
            match options.format:
                case "pairs":
                    rows = pairs.select("sentence1", "sentence2", "label", "doc_id")
                    with folder.create(f"{split}-{number:05}.parquet") as file:
                        rows.write_parquet(file, row_group_size=10_000)
                case "cloze":
                    folder.append_json_lines(f"{split}.jsonl", _cloze(pairs).write_ndjson())
                case "chat":
                    folder.append_json_lines(
                        f"{split}.jsonl", _chat(pairs, options.label).write_ndjson()
                    )
                case "discovery":
                    name = f"{split}.tsv"
                    folder.append(name, _tsv(_discovery(pairs), header=name not in folder))
                case "dissent":
                    rows = pairs.select("sentence1", "sentence2", "label")
                    folder.append(f"{split}.tsv", _tsv(rows, header=False))


def _cloze(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.rename({"sentence1": "arg1", "sentence2": "arg2"}).select(
        "doc_id", "arg1", "arg2", "connective", "sense", "type", "text"
    )


def _chat(pairs: pl.DataFrame, label: str) -> pl.DataFrame:
    instruction = _INSTRUCTIONS[label.rstrip("123")].format(level=label[-1])
    question = pl.format("{}\n\nArg1: {}\nArg2: {}", pl.lit(instruction), "sentence1", "sentence2")
    return pairs.select(
        "doc_id",
        messages=pl.concat_list(
            pl.struct(role=pl.lit("user"), content=question),
            pl.struct(role=pl.lit("assistant"), content="label"),
        ),
    )


def _discovery(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(s1="sentence1", s2="sentence2", y=pl.col("label").str.replace_all(" ", "_"))


def _tsv(rows: pl.DataFrame, header: bool) -> str:
    # The field's readers split on tabs, and would take CSV quoting for text.
    return rows.write_csv(separator="\t", quote_style="never", include_header=header)
