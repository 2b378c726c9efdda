import json

import pyarrow as pa
import pytest

from miner import senses
from miner.cli.main import main
from miner.training.corpus import Document, Relation
from miner.training.scoring import dice, judge, summarise

TEXT = "We left because it rained. The boat sank."
BECAUSE = Relation(
    "explicit", ("Contingency.Cause.Reason",), "", ((8, 15),), ((0, 7),), ((16, 26),)
)
THEN = Relation("implicit", ("Temporal.Asynchronous.Precedence",), "", (), ((0, 26),), ((27, 41),))


def row(kind, sense, connective, arg1, arg2):
    parts = {"connective_spans": connective, "arg1_spans": arg1, "arg2_spans": arg2}
    spans = {name: [{"start": a, "end": b} for a, b in part] for name, part in parts.items()}
    return {
        "row": 0,
        "type": kind,
        "sense": sense,
        "confidence": 1,
        "argument_confidence": 1,
    } | spans


def test_dice_counts_letters_and_digits():
    assert dice("ab, cd!", ((0, 4),), ((0, 7),)) == pytest.approx(2 / 3)


def test_the_measures_on_a_worked_example():
    documents = [Document("one", TEXT, [BECAUSE, THEN])]
    implicit = row("implicit", "Temporal.Asynchronous.Succession", [], [(0, 25)], [(27, 40)])
    rows = [
        row("explicit", "Contingency.Cause.Result", [(8, 15)], [(0, 2)], [(16, 26)]),
        row("explicit", "Contingency.Cause.Reason", [(8, 18)], [(0, 7)], [(19, 26)]),
        implicit,
        implicit,
    ]
    scores = summarise(documents, judge(documents, pa.Table.from_pylist(rows)))
    assert (scores["connective_precision"], scores["connective_recall"]) == (50, 100)
    assert (scores["sense_accuracy"], scores["arguments_right"]) == (100, 0)
    assert (scores["implicit_precision"], scores["implicit_f1"]) == (50, 66.7)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("contingency.cause+belief.reason+belief ", "Contingency.Cause.Reason"),
        ("Cmparison.Concession", "Comparison.Concession"),
        ("Expansion.Exception.Arg2-as-except", "Expansion.Exception.Arg2-as-excpt"),
        ("Expansion.Restatement", "Expansion.Restatement"),
    ],
)
def test_sense_spellings(label, expected):
    assert senses.normalise(label) == expected


@pytest.mark.parametrize(
    ("option", "lowest"),
    [
        ("--model=base", (90, 83, 79, 42)),
        ("--model=small", (88, 80, 76, 30)),
        ("--relations=explicit", (87, 78, 71)),
    ],
)
def test_the_bundled_models_keep_their_dev_scores(option, lowest, corpora, capsys):
    assert main(["evaluate", str(corpora / "gum"), "--split", "dev", "--json", option]) == 0
    scores = json.loads(capsys.readouterr().out)
    names = "connective_f1", "sense_accuracy", "arguments_right", "implicit_f1"
    floors = dict(zip(names, lowest, strict=False))
    assert {name: min(scores[name], floor) for name, floor in floors.items()} == floors
