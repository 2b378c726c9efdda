"""`miner run`, `miner status` and `miner estimate` as users type them, on real Ray."""

import json
import os
import shutil

import duckdb
import polars
import pytest

from miner.pipeline.record import read_record
from miner.schema import DOCUMENTS, RELATIONS
from tests.pipeline.corpus import (
    EXPLICIT,
    documents,
    expected,
    found,
    make_texts,
    parts,
    relations,
    write_parquet,
)
from tests.pipeline.running import miner

TEXTS = [*make_texts(200), None, " "]


def test_a_run_from_start_to_end(cluster, tmp_path):
    ids = [f"page-{row}" for row in range(len(TEXTS))]
    write_parquet(tmp_path / "in/a.parquet", {"text": TEXTS, "id": ids, "source": ids})
    shutil.copytree(EXPLICIT.detector_folder(), tmp_path / "trees")
    command = "run in -o out --relations explicit --keep source --detector trees --unit-kb 8"
    result = miner(*command.split(), cwd=tmp_path)

    output, rows = tmp_path / "out", expected(TEXTS)
    assert found(output) == rows != []
    assert relations(output).schema.names == [*RELATIONS.names, "input_source"]
    assert documents(output).select(DOCUMENTS.names).schema == DOCUMENTS
    assert documents(output)["doc_id"].to_pylist() == ids
    assert len(polars.read_parquet(output / "*.parquet")) == len(rows)
    assert duckdb.sql(f"select count(*) from '{output}/*.parquet'").fetchall() == [(len(rows),)]

    record = read_record(str(output))
    assert record.models == EXPLICIT.fingerprints()
    assert record.counts.words == sum(documents(output)["words"].to_pylist())
    assert min(record.seconds.values()) > 0
    status = miner("status", output)
    for text in (result.stdout, status.stdout):
        assert "202 (200 mined, 2 skipped: 2 empty)" in text
        assert f"{len(rows):,} explicit" in text
        assert "words a second" in text
    assert "complete" in status.stdout

    before = parts(output)
    assert "This run   0 of" in miner(*command.split(), cwd=tmp_path).stdout
    assert parts(output) == before


def test_options_from_the_environment_and_a_corrupt_file(cluster, tmp_path):
    write_parquet(tmp_path / "my texts/a.parquet", {"content": TEXTS, "url": TEXTS})
    (tmp_path / "my texts/0.parquet").write_text("<html>Not found</html>")
    variables = {
        "MINER_INPUT": f"'{tmp_path}/my texts'",
        "MINER_OUTPUT": str(tmp_path / "out"),
        "MINER_TEXT_COLUMN": "content",
        "MINER_KEEP": "url",
        "MINER_RELATIONS": "explicit",
        "MINER_LIMIT": "50",
        "MINER_WORKERS": "1",
    }
    result = miner("run", env=os.environ | variables, code=1)
    assert f"Cannot mine {tmp_path}/my texts/0.parquet" in result.stderr
    assert found(tmp_path / "out") == expected(TEXTS[:50])
    assert documents(tmp_path / "out")["url"].to_pylist() == TEXTS[:50]
    assert "0.parquet" in miner("status", tmp_path / "out", code=1).stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run missing -o out --relations explicit", "No input at"),
        ("run a.parquet --relations explicit", "Pass -o OUT"),
        ("run a.parquet -o a.parquet --relations explicit", "is a file"),
        ("run a.parquet -o out --relations explicit --text-column body", "only text"),
        ("run a.parquet -o out --model nowhere", "No model at nowhere"),
        ("run nosuch://a -o out --relations explicit", "Protocol not known"),
        ("status .", "not a mined folder"),
    ],
)
def test_a_mistake_is_one_line_and_starts_no_cluster(tmp_path, command, message):
    write_parquet(tmp_path / "a.parquet", TEXTS)
    environment = os.environ | {"RAY_TMPDIR": str(tmp_path)}
    [line] = miner(*command.split(), cwd=tmp_path, env=environment, code=1).stderr.splitlines()
    assert message in line
    assert os.listdir(tmp_path) == ["a.parquet"]


def test_the_forecast_matches_the_run(cluster, tmp_path):
    for seed in range(2):
        write_parquet(tmp_path / f"in/{seed}.parquet", make_texts(3000, seed, 10 + 30 * seed))
    options = [tmp_path / "in", "--relations", "explicit"]
    forecast = json.loads(miner("estimate", *options, "--json", "--workers", 5).stdout)
    miner("run", *options, "-o", tmp_path / "out")

    counts = read_record(str(tmp_path / "out")).counts
    size = sum(path.stat().st_size for path in (tmp_path / "out").rglob("*.parquet"))
    assert forecast["sampled_words"] < counts.words
    assert (forecast["documents"], forecast["workers"]) == (counts.documents, 5)
    assert forecast["words"] == pytest.approx(counts.words, rel=0.1)
    assert forecast["relations"] == pytest.approx(counts.relations, rel=0.1)
    assert forecast["output_bytes"] == pytest.approx(size, rel=0.25)
