import json

import pytest

from miner import Annotator, PairClassifier
from miner.cli.main import main
from miner.errors import MinerError
from miner.pipeline.record import read_record
from tests.pipeline.running import finish, start
from tests.prose import SAMPLE, scrambled

TEXT = "It rained. My aunt slipped. However, Bob stayed because it rained."


def test_pairs_are_classified(model):
    table = PairClassifier(model)(["It rained."] * 2, ["Bob slipped.", "The cat stayed."])
    assert table["sense"].to_pylist() == ["Contingency.Cause.Result", "Comparison.Contrast"]
    assert table["answer"].to_pylist() == ["so", "but"]
    assert len(PairClassifier(model)([], [])) == 0
    with pytest.raises(MinerError, match="one string for each pair"):
        PairClassifier(model)("It rained", "Bob sang.")
    with pytest.raises(MinerError, match="reads running text"):
        PairClassifier("base")


def test_the_command_keeps_the_users_fields(model, tmp_path, capsys):
    row = {"id": 7, "sense": "mine", "arg1": "It\u2028rained", "arg2": "Ann slipped"}
    path = tmp_path / "pairs.jsonl"
    path.write_text(json.dumps(row, ensure_ascii=False) + "\r\n\r\n", "utf-8-sig")
    assert main(["classify", str(path), "--model", str(model)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed.pop("prediction")["answer"] == "so" and printed == row
    path.write_text(json.dumps(row) + '\n{"arg1": "It rained"}\n')
    assert main(["classify", str(path), "--model", str(model)]) == 1
    assert "line 2" in capsys.readouterr().err


def test_mining_keeps_the_trees_relations_and_labels_the_open_sites(model):
    texts = [TEXT, "", *SAMPLE, *(scrambled(seed) for seed in range(5))]
    rows = Annotator(model=model)(texts).to_pylist()
    explicit = [row for row in rows if row["type"] == "explicit"]
    assert explicit == Annotator("explicit")(texts).to_pylist()
    sites = [row for row in rows if row["type"] != "explicit"]
    assert len(Annotator(model=model)(["", "Hello"])) == 0
    assert [(row["arg2"], row["connective"]) for row in sites if row["row"] == 0] == [
        ("My aunt slipped.", "so")
    ]
    # Each row got the answer to its own pair.
    alone = PairClassifier(model)(*([row[part] for row in sites] for part in ("arg1", "arg2")))
    expected = alone["confidence"].to_pylist()
    mined = [row["confidence"] / row["argument_confidence"] for row in sites]
    assert mined == pytest.approx(expected, abs=0.1)


def test_pedrr_names_the_senses_of_written_connectives(train, tmp_path):
    assert train(tmp_path, "--task", "pedrr", "--epochs", 1, "--level", 1) == 0
    rows, trees = Annotator(model=tmp_path)(TEXT), Annotator("explicit")(TEXT)
    assert rows["arg2_spans"] == trees["arg2_spans"] and len(rows) == 2
    assert not any("." in sense for sense in rows["sense"].to_pylist())
    with pytest.raises(MinerError, match="`connective`"):
        PairClassifier(tmp_path)(["It rained"], ["Bob sang"])


def test_a_run_says_that_it_labels_every_site_and_names_the_inventory(model, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    run = finish(start("run", tmp_path / "a.txt", "-o", tmp_path / "out", "--model", model))
    assert "labels every site" in run.stderr
    record = read_record(str(tmp_path / "out"))
    assert record.sense_inventories == {"detector": "PDTB-3", "model": "CoNLL-2016"}
    assert record.counts.relations == {"explicit": 2, "implicit": 1}
