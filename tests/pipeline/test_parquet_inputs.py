"""Parquet as its many writers lay it out."""

import uuid

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from miner.errors import MinerError
from miner.pipeline.columns import Columns, holds_text
from miner.pipeline.files import InputFile
from miner.pipeline.sources import read_sources
from tests.pipeline.corpus import documents, expected, found, make_texts, relations, write_parquet
from tests.pipeline.running import mine_here

TEXTS = [*make_texts(20), None, "", *make_texts(20, seed=1)]


@pytest.mark.parametrize(
    "layout",
    [
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.dictionary(pa.int32(), pa.string()),
    ],
    ids=str,
)
def test_every_text_type_gives_the_same_rows(tmp_path, layout):
    source = write_parquet(tmp_path / "a.parquet", pa.array(TEXTS, layout), row_group_size=15)
    record = mine_here(source, tmp_path / "out")
    assert found(tmp_path / "out") == expected(TEXTS) != []
    assert (record.counts.mined, record.counts.skipped) == (40, {"empty": 2})


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_every_compression_gives_the_same_rows(tmp_path, codec):
    mine_here(write_parquet(tmp_path / "a.parquet", TEXTS, compression=codec), tmp_path / "out")
    assert found(tmp_path / "out") == expected(TEXTS)


def test_empty_files_and_null_columns_are_no_failures(tmp_path):
    write_parquet(tmp_path / "in/no-rows.parquet", pa.array([], pa.string()))
    write_parquet(tmp_path / "in/nulls.parquet", pa.nulls(3))
    (tmp_path / "in/no-bytes.parquet").touch()
    record = mine_here(tmp_path / "in", tmp_path / "out")
    assert record.state == "complete"
    assert documents(tmp_path / "out")["skipped"].to_pylist() == ["empty"] * 3


def test_a_corpus_with_no_documents_still_has_a_schema(tmp_path):
    mine_here(write_parquet(tmp_path / "a.parquet", pa.array([], pa.string())), tmp_path / "out")
    assert len(relations(tmp_path / "out")["sense"]) == len(documents(tmp_path / "out")) == 0


def test_invalid_utf8_is_replaced_and_counted(tmp_path):
    raw = [b"\xff" + TEXTS[0].encode(), TEXTS[1].encode(), "\ufffd is valid".encode()]
    record = mine_here(write_parquet(tmp_path / "a.parquet", raw), tmp_path / "out")
    assert found(tmp_path / "out") == expected([text.decode("utf-8", "replace") for text in raw])
    assert record.counts.repaired == 1


def test_ids_of_any_type_become_strings(tmp_path):
    key = uuid.UUID(int=7)
    write_parquet(tmp_path / "in/a.parquet", {"text": TEXTS[:2], "id": [7, None]})
    write_parquet(tmp_path / "in/b.parquet", TEXTS[:1])
    write_parquet(tmp_path / "in/c.parquet", {"text": TEXTS[:1], "id": pa.array([key], pa.uuid())})
    mine_here(tmp_path / "in", tmp_path / "out")
    built = [f"{tmp_path}/in/a.parquet#1", f"{tmp_path}/in/b.parquet#0"]
    assert documents(tmp_path / "out")["doc_id"].to_pylist() == ["7", *built, str(key)]


def test_nested_columns(tmp_path):
    pages = [text and {"body": {"text": text}, "key": row} for row, text in enumerate(TEXTS[:21])]
    source = write_parquet(tmp_path / "a.parquet", {"page": pages})
    mine_here(source, tmp_path / "out", Columns("page.body.text", "page.key", ("page.key",)))
    assert found(tmp_path / "out") == expected(TEXTS[:21])
    assert documents(tmp_path / "out")["page.key"].to_pylist() == [*range(20), None]


def test_kept_columns_get_one_type_and_a_free_name(tmp_path):
    first = {"source": ["web"], "score": pa.array([1], pa.int32()), "tag": [5], "list": [[1, 2]]}
    second = {"source": pa.array(["book"]).dictionary_encode(), "score": [0.5], "tag": ["x"]}
    write_parquet(tmp_path / "in/lang=en/a.parquet", first | {"text": TEXTS[:1]})
    write_parquet(tmp_path / "in/lang=en%2Dgb/b.parquet", {"text": TEXTS[1:2]} | second)
    keep = ("source", "score", "tag", "list", "lang")
    mine_here(tmp_path / "in", tmp_path / "out", Columns(keep=keep), unit_bytes=1)

    names = ["input_source", *keep[1:]]
    wanted = [("book", 0.5, "x", None, "en-gb"), ("web", 1.0, "5", [1, 2], "en")]
    rows = documents(tmp_path / "out").select(["doc_id", *names]).to_pylist()
    assert [tuple(row.values())[1:] for row in rows] == wanted
    assert all(row in rows for row in relations(tmp_path / "out").select(rows[0]).to_pylist())


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (Columns("content"), "no column 'content', only text, n. Pass --text-column"),
        (Columns(id="key"), "no column 'key', only text, n. Pass --id-column"),
        (Columns("n"), "column 'n' holds int64, not text"),
        (Columns(keep=("url",)), "Cannot keep 'url': .* has only text, n"),
        (Columns(keep=("text",)), "would repeat a whole document"),
    ],
)
def test_a_wrong_column_stops_the_run_before_it_writes(tmp_path, columns, message):
    source = write_parquet(tmp_path / "a.parquet", {"text": TEXTS[:1], "n": [1]})
    with pytest.raises(MinerError, match=message):
        mine_here(source, tmp_path / "out", columns)
    assert not (tmp_path / "out").exists()


def test_a_file_of_repeated_texts_is_split_by_its_true_size(tmp_path):
    source = write_parquet(tmp_path / "a.parquet", make_texts(1, sentences=20) * 500)
    record = mine_here(source, tmp_path / "out", unit_bytes=64 << 10)
    assert record.counts.text_bytes / record.units < 2 * (64 << 10)


def test_a_unit_of_many_files_does_not_hold_them_all_open(tmp_path, monkeypatch):
    for number in range(40):
        columns = {"text": TEXTS[:1], "picture": [bytes(300_000)]}
        write_parquet(tmp_path / f"in/{number}.parquet", columns, compression="none")
    opened, open_file = [], InputFile.open

    def counting_open(file):
        opened.append(psutil.Process().num_fds())
        return open_file(file)

    monkeypatch.setattr(InputFile, "open", counting_open)
    record = mine_here(tmp_path / "in", tmp_path / "out", unit_bytes=1 << 20)
    assert (record.units, record.counts.mined) == (1, 40)
    assert max(opened) - min(opened) < 10


def test_limit_takes_the_first_documents_across_files(tmp_path):
    sources = [write_parquet(tmp_path / f"in/{name}.parquet", TEXTS) for name in "abc"]
    record = mine_here(tmp_path / "in", tmp_path / "out", limit=len(TEXTS) + 5)
    assert record.counts.documents == len(TEXTS) + 5
    assert found(tmp_path / "out", sources[1]) == expected(TEXTS[:5])


def test_files_from_other_writers(corpora, tmp_path):
    sources = sorted((corpora / "parquet-writers").glob("*/*.parquet"))
    assert sources
    for number, source in enumerate(sources):
        table = pq.ParquetFile(source).read()
        name = next(field.name for field in table.schema if holds_text(field.type))
        output = tmp_path / str(number)
        record = mine_here(source, output, Columns(name), unit_bytes=64 << 10)
        raw = table[name].cast(pa.large_binary()).to_pylist()
        texts = [text if text is None else text.decode("utf-8", "replace") for text in raw]
        assert (record.state, record.counts.documents) == ("complete", len(table)), source
        assert pa.concat_tables(read_sources(str(output)))["text"].to_pylist() == texts, source
        assert found(output) == expected(texts), source
