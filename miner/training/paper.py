"""Train the detector paper's trees, and search for their settings as the paper did.

To train them and predict, where `detector` is the bundled one, which tags the verbs:

    labeller = fit_labeller(label_tokens(documents, detector))
    labeller.booster.inplace_predict(feature_matrix(texts, detector, labeller))
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xgboost

from miner.detector.lexicon import Lexicon
from miner.detector.model import Detector
from miner.detector.paper import (
    BEGIN,
    CLASSES,
    FEATURE_NAMES,
    INSIDE,
    OUTSIDE,
    UNKNOWN_ENTRY,
    Labeller,
    WordIds,
    decode,
    token_features,
)
from miner.errors import MinerError
from miner.text.segments import segment
from miner.training.alignment import Aligned
from miner.training.corpus import Document, Relation
from miner.training.presets import PRESETS, Parameters

_FOLDS = 3
# XGBoost's usual 256 bins would put all but the commonest words into shared bins.
_BINS = 4096


class LabelledTokens(NamedTuple):
    """One row per token."""

    matrix: np.ndarray
    labels: np.ndarray
    sentence: np.ndarray
    document: np.ndarray
    word_ids: WordIds

    def distribution(self) -> str:
        """A row of the paper's Table 2."""
        outside, begin, inside = np.bincount(self.labels, minlength=len(CLASSES))
        share = (begin + inside) / len(self.labels)
        return f"Tokens: {begin:,} B, {inside:,} I, {outside:,} O; {share:.2%} in connectives"


def label_tokens(documents: list[Document], detector: Detector) -> LabelledTokens:
    """The tokens and verbs are those that mining would find, not the corpus's own."""
    corpus = Aligned(list(map(_parts_as_relations, documents)), detector.language)
    if not corpus.relations:
        raise MinerError("The corpus has no labelled connectives to learn from.")
    labels = np.full(len(corpus.document), OUTSIDE)
    for relation in corpus.relations:
        for start, end in relation.connective:
            labels[start:end] = INSIDE
            labels[start : start + 1] = BEGIN
    word_ids = WordIds.by_frequency(corpus.segments.tokens.word)
    matrix = token_features(detector.weights.tagger.tag(corpus.segments).tagged, word_ids)
    return LabelledTokens(matrix, labels, corpus.segments.sentence, corpus.document, word_ids)


def _parts_as_relations(document: Document) -> Document:
    parts = [Relation("explicit", (), "", (span,), (), ()) for span in document.connective_parts()]
    return replace(document, relations=parts, words=[])


def feature_matrix(texts: Sequence[str], detector: Detector, labeller: Labeller) -> np.ndarray:
    """What the booster reads: one row for every token of these raw texts."""
    segments = segment(pa.array(texts, pa.large_string()), detector.language)
    return token_features(detector.weights.tagger.tag(segments).tagged, labeller.word_ids)


def inverse_frequencies(labels: np.ndarray) -> np.ndarray:
    """Each token's weight, N / (C * n), where its class is one of C and has n of the N tokens."""
    counts = np.bincount(labels)
    return len(labels) / (np.count_nonzero(counts) * counts[labels])


def fit_labeller(
    tokens: LabelledTokens, parameters: Parameters = PRESETS["pdtb"], weighted: bool = False
) -> Labeller:
    return Labeller(tokens.word_ids, _fit(tokens.matrix, tokens.labels, parameters, weighted))


def _fit(
    matrix: np.ndarray, labels: np.ndarray, parameters: Parameters, weighted: bool
) -> xgboost.Booster:
    settings = parameters._asdict()
    rounds = settings.pop("n_estimators")
    settings |= {"objective": "multi:softprob", "num_class": len(CLASSES), "max_bin": _BINS}
    weights = inverse_frequencies(labels) if weighted else None
    data = xgboost.DMatrix(matrix, labels, weight=weights, feature_names=list(FEATURE_NAMES))
    return xgboost.train(settings, data, rounds)


def with_labeller(base: Detector, labeller: Labeller) -> Detector:
    """A detector that finds connectives with the paper's trees, and leaves the rest to `base`."""
    known = base.weights.lexicon
    # An entry with no words matches nothing. It has the senses of the rare connectives.
    lexicon = Lexicon(*(np.insert(column, UNKNOWN_ENTRY, 0, axis=0) for column in known))
    lexicon.sense_counts[UNKNOWN_ENTRY] = 1 + known.sense_counts[known.kind == 0].sum(0)
    weights = base.weights._replace(lexicon=lexicon)
    return replace(base, threshold=0.0, weights=weights, labeller=labeller)


def search(
    tokens: LabelledTokens, grid: Mapping[str, Sequence], weighted: bool
) -> Iterator[tuple[Parameters, float]]:
    """Each point of the grid with its exact-span F1 in percent, over three folds of documents."""
    documents, rank = np.unique(tokens.document, return_inverse=True)
    if len(documents) < _FOLDS:
        raise MinerError(f"The search needs {_FOLDS} documents; the corpus has {len(documents)}.")
    gold = _ranges(tokens.labels, tokens.sentence)
    # A booster's first rounds are the shorter booster, so one fit serves every `n_estimators`.
    lengths = sorted(set(grid["n_estimators"]))
    longest = {**grid, "n_estimators": lengths[-1:]}
    for values in product(*(longest[name] for name in Parameters._fields)):
        parameters = Parameters(*values)
        predicted = {rounds: np.empty_like(tokens.labels) for rounds in lengths}
        for fold in range(_FOLDS):
            held_out = rank % _FOLDS == fold
            booster = _fit(tokens.matrix[~held_out], tokens.labels[~held_out], parameters, weighted)
            for rounds, labels in predicted.items():
                scores = booster.inplace_predict(
                    tokens.matrix[held_out], iteration_range=(0, rounds)
                )
                labels[held_out] = scores.argmax(1)
        for rounds, labels in predicted.items():
            found = _ranges(labels, tokens.sentence)
            f1 = 200 * len(found & gold) / (len(found) + len(gold))
            yield parameters._replace(n_estimators=rounds), f1


def _ranges(labels: np.ndarray, sentence: np.ndarray) -> set[tuple[int, int]]:
    return set(zip(*decode(labels, sentence), strict=True))
