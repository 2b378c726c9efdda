"""JSON Lines and plain text."""

import gzip
import json
import random

import numpy as np
import pyarrow as pa
import pytest

from miner.errors import MinerError
from miner.pipeline import survey
from miner.pipeline.columns import Columns
from miner.pipeline.documents import DocumentReader
from miner.pipeline.files import identify
from miner.pipeline.formats import json_values, jsonl
from miner.pipeline.units import Piece
from tests.pipeline.corpus import documents, expected, found, make_texts
from tests.pipeline.running import mine_here

TEXTS = make_texts(40)
PACKERS = {
    "jsonl": bytes,
    # Parallel compressors write several members.
    "json.gz": lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]),
    "jsonl.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def lines(records, end="\n"):
    return "".join(json.dumps(record) + end for record in records).encode()


@pytest.mark.parametrize("suffix", PACKERS)
def test_json_lines_give_the_same_rows_as_the_texts(tmp_path, suffix):
    source = tmp_path / f"a.{suffix}"
    source.write_bytes(PACKERS[suffix](lines({"text": text, "url": "u"} for text in TEXTS)))
    record = mine_here(source, tmp_path / "out")
    assert found(tmp_path / "out") == expected(TEXTS) != []
    assert record.units > 3
    mine_here(source, tmp_path / "trial", limit=7)
    assert found(tmp_path / "trial") == expected(TEXTS[:7])


@pytest.mark.parametrize("order", [1, -1], ids=["longer", "shorter"])
def test_no_line_is_lost_when_the_length_of_a_file_is_misjudged(tmp_path, monkeypatch, order):
    monkeypatch.setattr(survey, "_THOROUGH_BYTES", 0)
    monkeypatch.setattr(jsonl, "_READ_BYTES", 16 << 10)
    chance = random.Random(0)
    padding = [chance.randbytes(500).hex() for _ in range(300)] + ["0" * 1000] * 300
    records = [{"text": TEXTS[row % 40], "x": x} for row, x in enumerate(padding[::order])]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines(records)))
    mine_here(tmp_path / "a.jsonl.gz", tmp_path / "out", unit_bytes=32 << 10)
    assert found(tmp_path / "out") == expected([record["text"] for record in records])


def test_windows_line_ends_a_bom_blank_lines_and_no_last_newline(tmp_path):
    body = lines([{"text": TEXTS[0]}], "\r\n") + b"\r\n" + lines([{"text": TEXTS[1]}], "")
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + body)
    record = mine_here(tmp_path / "a.jsonl", tmp_path / "out")
    assert found(tmp_path / "out") == expected([TEXTS[0], None, TEXTS[1]])
    assert (record.state, record.counts.documents) == ("complete", 2)


def test_a_broken_line_is_skipped_and_named(tmp_path):
    good = lines({"text": text} for text in TEXTS[:2])
    (tmp_path / "a.jsonl").write_bytes(good + b'{"text": "cut sh\n' + good)
    record = mine_here(tmp_path / "a.jsonl", tmp_path / "out")
    assert found(tmp_path / "out") == expected([*TEXTS[:2], None, *TEXTS[:2]])
    assert record.counts.skipped == {"malformed": 1}
    assert record.failures == [
        f"Cannot mine all of {tmp_path}/a.jsonl: line 3 is not a JSON object."
    ]


def test_bad_bytes_and_half_surrogates_each_become_one_character(tmp_path):
    text = json.dumps(TEXTS[0]).encode()[1:]
    (tmp_path / "a.jsonl").write_bytes(
        b'{"text": "\xff %b}\n{"text": "\\ud83d %b}\n' % (text, text)
    )
    record = mine_here(tmp_path / "a.jsonl", tmp_path / "out")
    assert found(tmp_path / "out") == expected(["\ufffd " + TEXTS[0]] * 2)
    assert record.counts.repaired == 2


def test_ids_and_kept_values(tmp_path):
    records = [
        {"id": 1, "page": {"text": TEXTS[0]}, "score": 1, "meta": {"a": [1]}},
        {"id": "x", "page": {"text": TEXTS[1]}, "score": 0.5},
    ]
    (tmp_path / "a.jsonl").write_bytes(lines(records))
    mine_here(tmp_path / "a.jsonl", tmp_path / "out", Columns("page.text", keep=("score", "meta")))
    assert found(tmp_path / "out") == expected(TEXTS[:2])
    assert documents(tmp_path / "out").select(["doc_id", "score", "meta"]).to_pydict() == {
        "doc_id": ["1", "x"],
        "score": [1.0, 0.5],
        "meta": ['{"a": [1]}', None],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[\n {"text": "a"},\n {"text": "b"},\n {"text": "c"}\n]', "not JSON Lines"),
        (b'{"raw_content": "a", "meta": {"url": "u"}}\n', "only raw_content, meta, meta.url"),
        (b'{"text": ["a", "b"]}\n', "not text"),
    ],
)
def test_other_json_is_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(MinerError, match=message):
        mine_here(tmp_path / "a.json", tmp_path / "out")


@pytest.mark.parametrize("seed", range(20))
def test_any_ranges_in_any_order_hold_each_line_once(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(jsonl, "_READ_BYTES", chance.choice([16, 100, 4096]))
    texts = ["x" * chance.choice([0, 3, 50, 400]) for _ in range(50)]
    data = lines({"text": text} for text in texts)
    (tmp_path / "a.jsonl").write_bytes(data[: chance.choice([None, -1])])
    file = identify(str(tmp_path / "a.jsonl"), "jsonl")
    bounds = sorted({0, data.index(b"\n") + 1, len(data), *chance.sample(range(len(data)), 12)})
    ranges = list(zip(bounds, bounds[1:], strict=False))
    if seed % 2:
        chance.shuffle(ranges)
    reader, rows = DocumentReader(Columns(), {}), []
    for start, stop in ranges:
        read = reader.read((Piece(file.source, start, stop, 0),), {file.source: file})
        rows += zip(read.labels["row"].to_pylist(), read.texts.to_pylist(), strict=True)
    assert sorted(rows) == list(enumerate(texts))


@pytest.mark.parametrize("seed", range(40))
def test_arrow_and_the_plain_parser_agree(seed):
    chance = random.Random(seed)
    values = {
        "text": ["é😀\n", "", None, "2020-01-01", 7],
        "n": [1, None, -5, 2**62, 0.5],
        "a.b": ["key"],
        "a": [{"b": "path"}, {"c": 1}, None],
    }
    records = [
        {key: chance.choice(some) for key, some in values.items() if chance.random() < 0.6}
        for _ in range(3)
    ]
    types = {"text": pa.string(), "n": pa.int64(), "a.b": pa.string()}
    fast = json_values.to_block(lines(records), 0, 3, types)
    plain = json_values.line_by_line(lines(records), np.arange(3), types)
    for name, type in types.items():
        assert fast.columns[name].cast(type) == plain.columns[name].cast(type)


def test_each_text_file_is_one_document(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text(TEXTS[0], "utf-8")
    (tmp_path / "in/b.txt").write_text(TEXTS[1], "utf-16")
    (tmp_path / "in/c.txt").touch()
    record = mine_here(tmp_path / "in", tmp_path / "out")
    assert found(tmp_path / "out", tmp_path / "in/a.txt") == expected(TEXTS[:1])
    assert found(tmp_path / "out", tmp_path / "in/b.txt") == expected(TEXTS[1:2])
    assert (record.counts.mined, record.counts.skipped) == (2, {"empty": 1})
