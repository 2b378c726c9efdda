import json

import pytest

from miner.export.disrpt import RELS_HEADER
from miner.training.conllu import read_conllu
from tests.export.mined_folder import Doc, Link, write_mined

TEXT = (
    'If it rains,\twe "stay". The 🌊 ferry, however, runs.\r\n\r\n'
    "We waited. The boat came to take us. Paris was far.\u2028It's old."
)
LINKS = [
    Link('we "stay".', "If", "it rains"),
    Link('we "stay".', "however", "The 🌊 ferry|runs.", within_sentence=False),
    Link("We waited.", "then", "The boat came to take us.", "implicit", False),
    Link("The boat came", "in order", "to take us.", "implicit"),
    Link("The boat came to take us.", "in fact", "Paris was far.", "implicit", False),
    Link("Paris was far.", "", "It's old.", "entrel", False),
]
ALL_TRAIN = ("--test", "0", "--validation", "0")


@pytest.fixture
def mined(tmp_path) -> str:
    first = [Doc("../a\tb\n", TEXT, LINKS), Doc("skipped", "Das ist es.", skipped="other_language")]
    return write_mined(tmp_path, first, [Doc("../a\tb\n", "Nothing links this.")])


def json_lines(path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_predicted_connectives_are_written_in(export, mined):
    first, second = json_lines(export(mined, "--format", "text", *ALL_TRAIN) / "train.jsonl")
    assert first["text"] == TEXT.replace(
        "The boat came to take us. Paris", "Then the boat came in order to take us. In fact, Paris"
    )
    inserted = [first["text"][span["start"] : span["end"]] for span in first["inserted"]]
    assert inserted == ["Then ", "in order ", "In fact, "]
    assert second == {"doc_id": "../a\tb\n", "text": "Nothing links this.", "inserted": []}


def test_a_connective_goes_after_a_coordinator(tmp_path, export):
    link = Link("We ate", "then", "and we left.", "implicit")
    mined = write_mined(tmp_path, [Doc("a", "We ate and we left.", [link])])
    (row,) = json_lines(export(mined, "--format", "text", *ALL_TRAIN) / "train.jsonl")
    assert row["text"] == "We ate and then we left."


def test_taking_the_tags_out_gives_the_source_back(export, mined):
    row = json_lines(export(mined, "--format", "text", "--tag", *ALL_TRAIN) / "train.jsonl")[0]
    text = row["text"]
    assert 'ferry, <explicit sense="Comparison.Contrast">however</explicit>, runs' in text
    assert '<implicit sense="Expansion.Conjunction">then</implicit> The boat' in text
    for span in reversed(row["inserted"]):
        text = text[: span["start"]] + text[span["end"] :]
    assert text == TEXT


def test_disrpt_ranges_point_at_their_tokens(export, mined):
    folder = export(mined, "--format", "disrpt", *ALL_TRAIN)
    blocks = [b.splitlines() for b in (folder / "mined_train.tok").read_text().split("\n\n") if b]
    names = [row["name"] for row in json_lines(folder / "documents.jsonl")]
    assert [block[0] for block in blocks] == [f"# newdoc id = {name}" for name in names]
    assert len(set(names)) == 2
    tokens = [line.split("\t") for line in blocks[0][1:]]
    assert {len(token) for token in tokens} == {10}
    assert [token[1] for token in tokens if token[9] == "Conn=B-conn"] == ["If", "however"]

    header, *lines = [x.split("\t") for x in (folder / "mined_train.rels").read_text().splitlines()]
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    assert [row["dir"] for row in rows] == ["1>2", "1<2", "1<2", "1<2", "1<2"]
    assert (rows[0]["u1_raw"], rows[0]["u2_raw"]) == ("If it rains", 'we "stay".')
    assert rows[1]["unit2_txt"] == "The 🌊 ferry , however , runs ."
    assert lines[1][-3:] == ["explicit", "comparison.contrast", "contrast"]
    for row in rows:
        for ranges, text in (("unit{}_toks", "unit{}_txt"), ("s{}_toks", "unit{}_sent")):
            for n in (1, 2):
                ends = [part.split("-") for part in row[ranges.format(n)].split(",")]
                runs = [tokens[int(end[0]) - 1 : int(end[-1])] for end in ends]
                words = " <*> ".join(" ".join(token[1] for token in run) for run in runs)
                assert words == row[text.format(n)]

    read_back = read_conllu(folder / "mined_train.conllu")
    assert read_back[0].text.split() == TEXT.split()
    assert len(read_back[0].words) == len(tokens)


def test_disrpt_header_is_the_shared_tasks(corpora):
    with (corpora / "disrpt/eng.pdtb.gum/eng.pdtb.gum_dev.rels").open() as file:
        assert file.readline() == RELS_HEADER


def test_conll16_offsets_agree_with_raw_text_and_parses(export, mined):
    folder = export(mined, "--format", "conll16", *ALL_TRAIN) / "train"
    parses = json.loads((folder / "parses.json").read_text())
    assert sorted(parses) == sorted(path.name for path in (folder / "raw").iterdir())
    relations = json_lines(folder / "relations.json")
    assert [r["Type"] for r in relations] == ["Explicit"] * 2 + ["Implicit"] * 3 + ["EntRel"]
    assert relations[2]["Connective"] == {
        "CharacterSpanList": [],
        "RawText": "then",
        "TokenList": [],
    }
    for relation in relations:
        raw = (folder / "raw" / relation["DocID"]).read_bytes().decode()
        assert raw == TEXT
        sentences = [sentence["words"] for sentence in parses[relation["DocID"]]["sentences"]]
        words = [word for sentence in sentences for word in sentence]
        for name in ("Arg1", "Arg2"):
            part = relation[name]
            assert " ".join(raw[a:b] for a, b in part["CharacterSpanList"]) == part["RawText"]
            spelled = ""
            for start, end, index, sentence, place in part["TokenList"]:
                word, features = sentences[sentence][place]
                assert words[index] == [raw[start:end], features]
                assert f"{name.lower()}_{relation['ID']}" in features["Linkers"]
                spelled += word
            assert spelled == "".join(part["RawText"].split())


def test_a_changed_source_stops_only_the_formats_that_read_it(tmp_path, export, refusal, mined):
    write_mined(tmp_path / "other", [Doc("x", "Other text.")])
    (tmp_path / "other/shard-0.parquet").replace(tmp_path / "shard-1.parquet")
    assert "shard-1.parquet has changed" in refusal(mined, tmp_path / "out", "--format", "disrpt")
    assert not list(tmp_path.glob("*out*"))
    assert list(export(mined, "--min-words", "1").glob("*.parquet"))
