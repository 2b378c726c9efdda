"""Learning from model-labelled text, and the calibration that follows it."""

from dataclasses import replace

import numpy as np
import pytest

from miner import Annotator
from miner.detector.forest import Features, sigmoid
from miner.errors import MinerError
from miner.training.corpus import span_text
from miner.training.detector import train_detector
from miner.training.fitting import fit_forest
from miner.training.readers import read_corpus
from miner.training.scoring import evaluate, judge
from miner.training.self_labelling import label_passages
from tests.prose import ENGLISH, SAMPLE


@pytest.fixture(scope="module")
def teacher():
    return Annotator("explicit")


@pytest.fixture(scope="module")
def gum(corpora):
    documents = read_corpus(corpora / "gum", "dev")
    return [replace(d, relations=[r for r in d.relations if r.senses]) for d in documents]


def test_passages_get_the_annotators_relations(teacher):
    german = "Der Fluss ist gestiegen, und die Brücke ist für den Verkehr gesperrt."
    passages = ["Bread and butter.", german, "We left 😀 early because it rained."]
    plain, linked = label_passages(passages, teacher)
    (relation,) = linked.relations
    parts = relation.arg1, relation.connective_spans, relation.arg2
    assert [span_text(linked.text, part) for part in parts] == [
        *("We left 😀 early", "because", "it rained.")
    ]
    assert relation.senses == ("Contingency.Cause.Reason",) and not plain.relations


def test_later_trees_keep_what_the_first_knew_and_take_the_true_rate():
    rng = np.random.default_rng(0)
    many, few = Features({"a": rng.integers(0, 4, 4000)}), Features({"a": rng.integers(0, 2, 4000)})
    start = fit_forest(many, many.numbers["a"] % 2 == 1, rounds=20, depth=2, rate=0.3)
    labels = rng.random(4000) < np.where(few.numbers["a"] == 1, 0.7, 0.3)
    forest = fit_forest(few, labels, rounds=100, depth=2, rate=0.3, start=start)
    seen_0, seen_1, only_2, only_3 = sigmoid(forest.logits(Features({"a": np.arange(4)})))
    assert [seen_0, seen_1] == pytest.approx([0.3, 0.7], abs=0.04)
    assert only_2 < 0.2 and only_3 > 0.6


def test_a_small_corpus_gains_from_model_labelled_text(gum, teacher, tmp_path):
    train, raw, held_out = gum[:24:6], gum[1::2], gum[2::6] + gum[4::6]
    labelled = label_passages([document.text for document in raw], teacher)
    scores = []
    for extra in ([], labelled):
        train_detector(train, [], ENGLISH, extra).save(tmp_path)
        scores.append(evaluate(Annotator("explicit", detector=tmp_path), held_out))
    measures = "connective_f1", "sense_accuracy", "arguments_right"
    assert sum(scores[1][name] - scores[0][name] for name in measures) > 2


def test_too_little_unlabelled_text_is_refused(gum, teacher):
    with pytest.raises(MinerError, match="Pass more text"):
        train_detector(gum[:2], [], ENGLISH, label_passages(SAMPLE[:1], teacher))


def test_the_bundled_confidences_are_near_the_truth(gum, teacher):
    verdicts = judge(gum, teacher([document.text for document in gum]))
    assert abs(np.mean([v.confidence - v.sense for v in verdicts])) < 0.05
    assert abs(np.mean([v.argument_confidence - v.arguments for v in verdicts if v.found])) < 0.05
