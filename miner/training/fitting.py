"""Fit the detector's two kinds of model, and convert them to the form that mining uses."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import xgboost
from numba import njit

from miner.detector.forest import Features, Forest
from miner.detector.linear import LANES, WEIGHT_STEP, Context, Linear

Model = TypeVar("Model")

# A model's labels are more regular than people's, so what is learned from them is too sure.
_LINEAR_TRUST, _FOREST_TRUST = 0.75, 0.55


def cross_fit(
    folds: np.ndarray,
    fit: Callable[[np.ndarray], Model],
    predict: Callable[[Model, np.ndarray], np.ndarray],
) -> tuple[Model, np.ndarray]:
    """A model fitted on all rows, and each row's prediction by a model that did not see it.

    Later models learn from those predictions, which err as they will on new text.
    """
    every = np.arange(len(folds))
    model = fit(every)
    predictions = predict(model, every)
    for fold in np.unique(folds):
        held_out = folds == fold
        predictions[held_out] = predict(fit(every[~held_out]), every[held_out])
    return model, predictions


def fit_linear(
    context: Context,
    templates: np.ndarray,
    tokens: np.ndarray,
    labels: np.ndarray,
    classes: int = 0,
    bits: int = 18,
    rate: float = 0.15,
    start: Linear | None = None,
) -> Linear:
    """Softmax regression over `classes`, or logistic regression on boolean labels.

    `start` is a model of the same shape that learned from a model's labels. It halves the rate.
    """
    slots = context.slots(templates, tokens, 1 << bits)
    targets = labels.astype(np.int64) if classes else 1 - labels.astype(np.int64)
    weights = np.zeros((1 << bits, -(-classes // LANES) * LANES or 1), np.float32)
    if start is not None:
        weights += _LINEAR_TRUST * WEIGHT_STEP * start.weights
        rate /= 2
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(tokens)) for _ in range(3)])
    _adagrad(weights, slots, targets, order, rate)
    return Linear(templates, (weights / WEIGHT_STEP).round().clip(-127, 127).astype(np.int8))


@njit(cache=True, fastmath=True)
def _adagrad(
    weights: np.ndarray, slots: np.ndarray, targets: np.ndarray, order: np.ndarray, rate: float
) -> None:
    """One extra class has the fixed logit 0; it is the negative class of a binary model."""
    outputs = weights.shape[1]
    squares = np.full(len(weights), 0.1, np.float32)
    gradient = np.empty(outputs, np.float32)
    for row in order:
        gradient[:] = 0
        for slot in slots[row]:
            for output in range(outputs):
                gradient[output] += weights[slot, output]
        highest = max(gradient.max(), np.float32(0))
        total = np.exp(-highest)
        for output in range(outputs):
            gradient[output] = np.exp(gradient[output] - highest)
            total += gradient[output]
        size = np.float32(0)
        for output in range(outputs):
            gradient[output] = gradient[output] / total - (output == targets[row])
            size = max(size, gradient[output] ** 2)
        if size < 1e-6:
            continue
        for slot in slots[row]:
            squares[slot] += size
            step = np.float32(rate) / np.sqrt(squares[slot])
            for output in range(outputs):
                weights[slot, output] -= step * gradient[output]


def fit_booster(
    features: Features,
    labels: np.ndarray,
    rounds: int,
    depth: int,
    rate: float,
    logits: np.ndarray | None = None,
) -> xgboost.Booster:
    """Labels are probabilities. The trees add to `logits`, if there are any."""
    settings = {
        "objective": "binary:logistic",
        "base_score": 0.5,  # a logit of 0, so that the leaves are the whole model
        "max_depth": depth,
        "eta": rate,
        "colsample_bynode": 0.4,
        "subsample": 0.8,
        "lambda": 5,
        "min_child_weight": 1,
        "max_cat_threshold": 8,
        "max_bin": 64,
        "seed": 0,
    }
    data = to_dmatrix(features, labels)
    if logits is not None:
        data.set_base_margin(logits)
    return xgboost.train(settings, data, rounds)


def to_dmatrix(features: Features, labels: np.ndarray | None = None) -> xgboost.DMatrix:
    types = ["q"] * len(features.numbers) + ["c"] * len(features.categories)
    matrix = features.matrix().T.astype(np.float32)
    return xgboost.DMatrix(matrix, labels, feature_types=types, enable_categorical=True)


def to_forest(booster: xgboost.Booster, depth: int) -> Forest:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    nodes = 1 << depth
    feature = np.zeros((len(trees), nodes), np.uint8)
    goes_right = np.zeros((len(trees), nodes, 256), bool)
    leaves = np.zeros((len(trees), nodes), np.float32)
    for index, tree in enumerate(trees):
        categories = _right_categories(tree)
        pending = [(0, 1)]
        while pending:
            node, place = pending.pop()
            value = tree["split_conditions"][node]
            if tree["left_children"][node] < 0:
                # An early leaf is reached by going left for the remaining levels.
                leaves[index, (place << (depth + 1 - place.bit_length())) - nodes] = value
                continue
            feature[index, place] = tree["split_indices"][node]
            goes_right[index, place, categories.get(node, np.arange(256) >= value)] = True
            pending.append((tree["left_children"][node], 2 * place))
            pending.append((tree["right_children"][node], 2 * place + 1))
    bits = np.packbits(goes_right, axis=2, bitorder="little").view(np.uint64)
    return Forest(feature, bits, leaves)


def _right_categories(tree: dict[str, Any]) -> dict[int, Any]:
    keys = "categories_nodes", "categories_segments", "categories_sizes"
    return {
        node: tree["categories"][start : start + size]
        for node, start, size in zip(*(tree[key] for key in keys), strict=True)
    }


def fit_forest(
    features: Features,
    labels: np.ndarray,
    rounds: int,
    depth: int,
    rate: float,
    start: Forest | None = None,
) -> Forest:
    """`start` is a forest of the same depth that learned from a model's labels.

    It halves the rounds and the rate of the trees that are added to it.
    """
    if start is None:
        return to_forest(fit_booster(features, labels, rounds, depth, rate), depth)
    start = start._replace(leaves=_FOREST_TRUST * start.leaves)
    more = fit_booster(features, labels, rounds // 2, depth, rate / 2, start.logits(features))
    return Forest(*map(np.concatenate, zip(start, to_forest(more, depth), strict=True)))
