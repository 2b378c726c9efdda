"""Each fast path against a plain reference."""

import numpy as np
import pytest

from miner.detector.argument_features import highest_inside
from miner.detector.arguments import best_per_owner
from miner.detector.features import shorter_by
from miner.detector.forest import Features
from miner.detector.lexicon import Anchors, without_overlaps
from miner.detector.linear import WEIGHT_STEP, Context, Linear, parse_templates
from miner.training.fitting import fit_booster, to_dmatrix, to_forest
from tests.prose import SAMPLE, segmented


def random_features(rng, rows):
    numbers = {name: rng.integers(-20, 300, rows) for name in "ab"}
    return Features(numbers, {"c": rng.integers(0, 256, rows), "d": rng.integers(0, 3, rows)})


@pytest.mark.parametrize(("depth", "rows"), [(1, 1), (4, 511), (6, 513), (8, 1100)])
def test_the_forest_predicts_what_xgboost_does(depth, rows):
    rng = np.random.default_rng(depth)
    train = random_features(rng, 3000)
    labels = (train.numbers["a"] > 90) ^ (train.categories["c"] % 3 == train.categories["d"])
    booster = fit_booster(train, labels, rounds=25, depth=depth, rate=0.3)
    new = random_features(rng, rows)
    expected = booster.predict(to_dmatrix(new), output_margin=True)
    np.testing.assert_allclose(to_forest(booster, depth).logits(new), expected, atol=1e-5)


@pytest.mark.parametrize("outputs", [1, 8, 32, 72])
def test_vector_sums_equal_plain_ones(outputs):
    segments = segmented(*SAMPLE * 10)
    context = Context(segments)
    context.fill(word=segments.tokens.word)
    weights = np.random.default_rng(0).integers(-127, 128, (256, outputs)).astype(np.int8)
    model = Linear(parse_templates("word word@-1+word word@3 word@-3"), weights)
    every = np.arange(len(segments.sentence))
    expected = weights[context.slots(model.templates, every, 256)].sum(1) * WEIGHT_STEP
    np.testing.assert_array_equal(model.logits(context, every), expected.squeeze())
    np.testing.assert_array_equal(model.best(context, every), expected.argmax(1))


def test_a_slot_depends_on_what_its_template_reads_inside_the_sentence():
    segments = segmented(*SAMPLE)
    tokens, sentence, context = segments.tokens, segments.sentence, Context(segments)
    context.fill(word=tokens.word, initial=tokens.initial)
    every = range(len(sentence))

    def read(values, at, offset):
        inside = at + offset in every and sentence[at + offset] == sentence[at]
        return values[at + offset] if inside else None

    keys = [(read(tokens.word, at, -1), read(tokens.initial, at, 3)) for at in every]
    slots = context.slots(parse_templates("word@-1+initial@3"), np.array(every), 1 << 32)[:, 0]
    assert len(set(keys)) == len(set(slots)) == len(set(zip(keys, slots, strict=True)))


@pytest.mark.parametrize("seed", range(5))
def test_best_per_owner_equals_sorting(seed):
    rng = np.random.default_rng(seed)
    owner, score = np.sort(rng.integers(0, 30, 200)), rng.integers(0, 5, 200).astype(np.float32)
    expected = [max(np.flatnonzero(owner == one), key=score.item) for one in np.unique(owner)]
    assert best_per_owner(owner, score).tolist() == expected


def test_the_highest_score_inside_a_range_equals_argmax():
    rng = np.random.default_rng(0)
    score, start = rng.integers(0, 3, 60).astype(np.uint8), rng.integers(0, 50, 200)
    end = start + rng.integers(1, 10, 200)
    expected = [a + np.argmax([0, *score[a + 1 : b]]) for a, b in zip(start, end, strict=True)]
    assert highest_inside(score, start, end).tolist() == expected


def test_a_connective_knows_of_its_longest_rival():
    # even if | if | then | if ... then | so
    spans = np.array([[0, 2, 2, 2], [1, 2, 2, 2], [6, 7, 7, 7], [1, 2, 6, 7], [9, 10, 10, 10]])
    anchors = Anchors(np.arange(5), *spans.T.copy())
    assert shorter_by(anchors).tolist() == [0, 1, 1, 0, 0]
    assert shorter_by(anchors.take(np.arange(0))).tolist() == []


def test_the_likelier_of_two_overlapping_connectives_wins():
    # even if | if | if ... then | then | so
    spans = np.array([[0, 2, 2, 2], [1, 2, 2, 2], [1, 2, 6, 7], [6, 7, 7, 7], [9, 10, 10, 10]])
    anchors = Anchors(np.arange(5), *spans.T.copy())
    assert without_overlaps(anchors, np.array([3.0, 1, 2, 1, -1]), 0.0).tolist() == [0, 3]
    assert without_overlaps(anchors, np.array([1.0, 1, 2, 1, 1]), 0.0).tolist() == [2, 4]
