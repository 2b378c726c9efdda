"""Training with the paper's recipe, scoring it, and mining with it."""

import json
from xml.etree import ElementTree

import pytest

from miner import Annotator
from miner.cli.main import main
from miner.detector.model import Detector
from miner.detector.paper import FEATURE_NAMES
from miner.senses import PDTB3
from miner.training.paper import feature_matrix

TEXTS = [
    "If the pilot was tired, then my sister sold the boat.",
    "The team lost the keys because my sister was tired.",
    "The pilot and the team sold the boat.",
    "The pilot wrote a letter, which is how the team sold the boat.",
]


def scores(capsys, *arguments) -> dict:
    capsys.readouterr()
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_connective_labels_alone_are_enough_to_mine(toy_detector):
    annotator = Annotator("explicit", detector=toy_detector)
    rows = annotator(TEXTS).to_pylist()
    found = [(row["row"], row["connective"]) for row in rows]
    assert found == [(0, "If then"), (1, "because"), (3, "which is how")]
    assert (rows[1]["arg1"], rows[1]["arg2"]) == ("The team lost the keys", "my sister was tired.")
    assert rows[1]["sense"] == "Contingency.Cause.Reason"
    assert rows[2]["sense"] in PDTB3
    assert annotator(["", "Hello."]).num_rows == annotator("").num_rows == 0


def test_the_folder_shows_feature_importance(toy_detector):
    card = (toy_detector / "README.md").read_text()
    labels = {node.text for node in ElementTree.parse(toy_detector / "importance.svg").iter()}
    assert all(f"| {name} " in card and name in labels for name in FEATURE_NAMES)
    assert "n_estimators=30" in card


def test_the_booster_reads_raw_texts(toy_detector):
    detector = Detector.load(toy_detector)
    matrix = feature_matrix(TEXTS[1:2], detector, detector.labeller)
    labels = detector.labeller.booster.inplace_predict(matrix).argmax(1)
    assert "".join("OBI"[label] for label in labels) == "OOOOOBOOOOO"


def test_evaluate_gives_counts_and_errors(toy_corpus, toy_detector, capsys):
    dev = toy_corpus.with_name("toy_dev.conllu")
    result = scores(capsys, dev, "--detector", toy_detector)
    assert result["connective_f1"] > 95
    assert "inference_milliseconds" in result
    (row,) = (row for row in result["connectives"] if row["connective"] == "and")
    assert (row["tp"] + row["fn"], row["tn"] + row["fp"]) == (8, 8)

    assert main(["evaluate", str(dev)]) == 0
    assert "[which is how]" in capsys.readouterr().out


def test_the_search_trains_its_best_setting(toy_corpus, tmp_path, capsys):
    values = "learning_rate=0.3 max_depth=1,4 n_estimators=1,10 max_delta_step=4 min_child_weight=1"
    options = ["--recipe", "paper", "--search", "--weighted", "-o", str(tmp_path)]
    options += [f"--parameter={item}" for item in values.split()]
    assert main(["train", "detector", str(toy_corpus), *options]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line[:2] == "F1"]
    assert len(lines) == 4
    best = max(lines, key=lambda line: float(line[1]))
    assert f" weighted loss, {' '.join(best[2:])}" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--recipe paper"),
        ("--weighted", "only with --recipe paper"),
        ("--recipe paper --parameter depth=3", "No parameter 'depth'"),
        ("--recipe paper --parameter max_depth=deep", "Write it as max_depth=8"),
        ("--recipe paper --parameter n_estimators=0", "Write it as n_estimators=500"),
        ("--recipe paper --parameter max_depth=3,4", "pass --search"),
    ],
)
def test_wrong_options_get_one_line(toy_corpus, tmp_path, capsys, options, message):
    assert main(["train", "detector", str(toy_corpus), "-o", str(tmp_path), *options.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_recipe_reaches_68_on_gdtb(corpora, tmp_path, capsys):
    train = corpora / "disrpt/eng.pdtb.gum/eng.pdtb.gum_train.conllu"
    options = ["--recipe", "paper", "--parameter", "n_estimators=60", "-o", str(tmp_path)]
    assert main(["train", "detector", str(train), *options]) == 0
    result = scores(capsys, corpora / "gum", "--detector", tmp_path, "--relations", "explicit")
    assert result["connective_f1"] >= 68
