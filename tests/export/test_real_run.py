"""Exports of what the bundled detector really finds, read back by the project's own readers."""

import json

import polars as pl
import pytest

from miner.training.readers import read_corpus
from tests.pipeline.corpus import make_texts, write_parquet
from tests.pipeline.running import mine_here


@pytest.fixture(scope="module")
def mined(tmp_path_factory) -> str:
    folder = tmp_path_factory.mktemp("run")
    texts = [None, *make_texts(30), ""]
    shard = write_parquet(folder / "in.parquet", {"id": list(range(len(texts))), "text": texts})
    mine_here(shard, folder / "mined")
    return str(folder / "mined")


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


@pytest.mark.parametrize("format", ["disrpt", "conll16"])
def test_our_readers_read_the_relations_back(export, mined, format):
    folder = export(mined, "--format", format, "--validation", "0.3", "--test", "0.3")
    lines = (folder / "documents.jsonl").read_text().splitlines()
    row_of = {entry["name"]: entry["row"] for entry in map(json.loads, lines)}
    read_back = [
        (
            row_of[document.name],
            relation.senses[0],
            *(
                letters("".join(document.text[start:end] for start, end in spans))
                for spans in (relation.connective_spans, relation.arg1, relation.arg2)
            ),
        )
        for split in ("train", "dev", "test")
        for document in read_corpus(folder, split)
        for relation in document.relations
    ]
    rows = pl.read_parquet(f"{mined}/*.parquet").select(
        "row", "sense", "connective", "arg1", "arg2"
    )
    assert len(rows) > 50
    assert sorted(read_back) == sorted((*r[:2], *map(letters, r[2:])) for r in rows.iter_rows())


def test_real_pairs_look_like_sentences(export, mined):
    folder = export(mined, "--format", "cloze", "--min-words", "2")
    pairs = pl.read_ndjson(folder / "train.jsonl")
    assert pairs.height > 30
    assert pairs["text"].str.count_matches("<mask>").unique().to_list() == [1]
    for side in ("arg1", "arg2"):
        assert pairs[side].str.contains(r"^\W?[^\p{Ll}\s,].*[.!?]\W?$").all()


@pytest.mark.parametrize("format", ["pairs", "cloze", "chat", "text --tag", "disrpt", "conll16"])
def test_an_export_does_not_publish_the_inputs_folder(export, tmp_path, format):
    (tmp_path / "private").mkdir()
    mine_here(
        write_parquet(tmp_path / "private/in.parquet", {"text": make_texts(9)}), tmp_path / "m"
    )
    folder = export(str(tmp_path / "m"), "--format", *format.split())
    files = [path for path in folder.rglob("*") if path.is_file()]
    written = "".join(
        f"{path.name} "
        + (pl.read_parquet(path).write_csv() if path.suffix == ".parquet" else path.read_text())
        for path in files
    )
    assert "/in.parquet#" in written and "private" not in written
