"""The paper's features, labels, weights and scores, on cases worked out by hand."""

import numpy as np
import pytest

from miner.detector.model import Detector
from miner.detector.paper import FEATURE_NAMES, decode
from miner.settings import Settings
from miner.training import paper
from miner.training.connective_scores import break_down
from miner.training.corpus import Document, Relation
from miner.training.presets import GRID, PRESETS, Experiment
from miner.training.readers import read_corpus


@pytest.fixture(scope="module")
def bundled() -> Detector:
    return Detector.load(Settings().detector_folder())


def test_features_and_labels(bundled):
    text = "We left because we were tired. That is why he slept."
    relations = [
        Relation("explicit", (), "", ((8, 15),), (), ()),
        Relation("altlex", (), "", ((31, 42),), (), ()),
    ]
    tokens = paper.label_tokens([Document("a", text, relations)], bundled)
    assert "".join("OBI"[label] for label in tokens.labels) == "OOBOOOOBIIOOO"
    assert tokens.distribution() == "Tokens: 2 B, 2 I, 9 O; 30.77% in connectives"

    rows = [dict(zip(FEATURE_NAMES, row, strict=True)) for row in tokens.matrix]
    because = {name: value for name, value in rows[2].items() if value and name != "word_id"}
    assert because == {
        "is_verb-1": 1,
        "is_verb+2": 1,
        "to_previous_verb": 1,
        "to_next_verb": 2,
        "word_length": 7,
        "position": 2,
        "sentence_length": 7,
    }
    # `That` does not see `were`, in the sentence before.
    assert (rows[7]["is_verb-3"], rows[7]["is_capitalised"], rows[7]["position"]) == (0, 1, 0)
    assert rows[0]["word_id"] == rows[3]["word_id"]
    assert len({row["word_id"] for row in rows}) == 11


def test_a_span_is_a_b_with_its_is():
    labels = np.array(["OBI".index(tag) for tag in "IBBIIOIBIB"])
    starts, ends = decode(labels, sentence=np.array([0] * 8 + [1] * 2))
    assert list(zip(starts, ends, strict=True)) == [(1, 2), (2, 5), (7, 8), (9, 10)]


def test_each_class_weighs_the_same():
    weights = paper.inverse_frequencies(np.array([0] * 9 + [1] * 2 + [2]))
    assert weights[[0, 9, 11]] == pytest.approx([12 / 27, 12 / 6, 12 / 3])


def test_a_partial_span_earns_nothing():
    text = "For example, he ran for help and fell, and cats and dogs and sand."
    spans = {"for example": (0, 11), "for": (0, 3), "first": (29, 32), "second": (39, 42)}
    gold = Document("a", text, marked=(spans["for example"], spans["first"]))
    result = break_down([gold], [{spans["for"], spans["first"], spans["second"]}])
    assert list(result.scores().values()) == [33.3, 50.0, 40.0]
    rows = {row["connective"]: row for row in result.rows()}
    assert [rows["and"][key] for key in ("tp", "tn", "fp", "fn", "accuracy")] == [1, 2, 1, 0, 75]
    assert (rows["For"]["fp"], rows["For"]["tn"], rows["For example"]["fn"]) == (1, 0, 1)
    assert "fell, [and] cats" in rows["and"]["fp_examples"][0]


def test_weighting_picks_its_own_row_of_table_1():
    grid = Experiment("tdb", weighted=True).grid()
    assert [values[0] for values in grid.values()] == [0.15, 8, 400, 4, 1]
    for preset in PRESETS.values():
        assert all(value in GRID[name] for name, value in preset._asdict().items())


def test_the_search_holds_whole_documents_out(bundled):
    # Each document has a connective of its own, which only a leak could teach.
    documents = [
        Document(word, f"We left {word} he came. We left when he came. " * 20)
        for word in ("as", "because", "notwithstanding")
    ]
    for document in documents:
        size = len(document.text) // 20
        document.marked = tuple(
            (at * size + 8, at * size + 8 + len(document.name)) for at in range(20)
        )
    tokens = paper.label_tokens(documents, bundled)
    grid = Experiment(assignments=("n_estimators=10",)).grid()
    ((parameters, f1),) = paper.search(tokens, grid, weighted=False)
    fitted = paper.fit_labeller(tokens, parameters).booster.inplace_predict(tokens.matrix)
    assert (fitted.argmax(1) == tokens.labels).all()
    assert f1 < 90


def test_a_shorter_booster_scores_the_same_alone(bundled, toy_corpus):
    tokens = paper.label_tokens(read_corpus(toy_corpus, "train"), bundled)
    grid = Experiment(assignments=("max_depth=2",)).grid()
    both = dict(paper.search(tokens, grid | {"n_estimators": [2, 20]}, weighted=False))
    alone = dict(paper.search(tokens, grid | {"n_estimators": [2]}, weighted=False))
    assert alone.items() < both.items()
    assert len(set(both.values())) == 2
