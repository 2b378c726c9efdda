"""Train a detector. Each model learns from its predecessors' held-out predictions.

Given model-labelled text, the connective, sense and argument models learn from that first. They
always finish on the corpus's own labels, so that their probabilities hold for those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miner.detector import word_classes as wc
from miner.detector.argument_features import anchor_features, arg1_features, arg2_features
from miner.detector.argument_options import arg1_options, arg2_options
from miner.detector.arguments import ArgumentModel, best_per_owner, credit
from miner.detector.features import (
    connective_features,
    is_doubtful,
    sense_features,
    site_anchors,
    site_features,
)
from miner.detector.forest import Forest
from miner.detector.lexicon import Anchors, Evidence, Lexicon
from miner.detector.linear import Linear, parse_templates
from miner.detector.model import Detector, Weights
from miner.detector.tagging import CLAUSE_TEMPLATES, Clauses, Tagger
from miner.errors import MinerError
from miner.text.language import Language
from miner.training.alignment import Aligned, AlignedRelation
from miner.training.corpus import Document
from miner.training.fitting import cross_fit, fit_forest, fit_linear
from miner.training.lexicon import build_lexicon
from miner.training.tagger import train_tagger

_FOLDS = 5
_FEWEST_MODEL_LABELLED = _FEWEST_TO_CALIBRATE = 100  # connectives
_THRESHOLD = -0.15  # F1 peaks a little below even odds
_CONNECTIVE_TEMPLATES = parse_templates("""
    word word+word@-1 word+word@1 word+word@1+word@2 word+word@-1+word@-2 word+word@-1+word@1
    word+class@-1 word+class@1 word+class@-1+class@1 word+class@1+class@2 word+class@-2+class@-1
    word+class@2+class@3 word+ahead word+ahead+behind word+verb_before+verb_after word+word@2
    word+next_verb_word word+class+form word+class@1+verb_after word+suffix3@1
    class+class@-1+ahead class+class@1+class@2 class+verb_before+verb_after
""")
# Where connectives are suffixes, it is also the endings around a word that tell its use.
_ENDING_TEMPLATES = parse_templates("""
    word+suffix4@-1 word+suffix3@-1 word+suffix2@-1 word+suffix2@-1+class@-1 suffix4 suffix4+class
    suffix2+word@1 suffix2+suffix4@1
""")
_SENSE_TEMPLATES = parse_templates("""
    word word+word@-1 word+word@1 word+word@2 word+word@3 word+word@1+word@2 word+class@-1
    word+class@1+class@2 word+verb_before+verb_after word+next_verb_word word+ahead+behind
    word+form word+word@-2
""")


class _Examples(NamedTuple):
    """Labelled text as mining would see it, with the lexicon's matches in it."""

    corpus: Aligned
    clauses: Clauses
    anchors: Anchors
    evidence: Evidence
    link: np.ndarray  # per anchor


class _RelationModels(NamedTuple):
    connective_words: Linear
    connectives: Forest
    sense_words: Linear
    senses: Forest
    arguments: ArgumentModel


def train_detector(
    documents: list[Document],
    treebanks: list[Document],
    language: Language,
    model_labelled: Sequence[Document] = (),
) -> Detector:
    """`treebanks` only teach word classes.

    `model_labelled` documents, as miner.training.self_labelling makes them, add no connective or
    sense to those of `documents`.
    """
    if len(documents) < 2 or not any(document.relations for document in documents):
        raise MinerError("Training needs at least two documents with labelled relations.")
    corpus = Aligned(documents + treebanks, language)
    folds = corpus.document % _FOLDS
    labelled = corpus.document < len(documents)
    tagger, clauses = train_tagger(corpus, folds, labelled)
    context = clauses.tagged.context

    def fit_link(tokens: np.ndarray) -> Linear:
        tokens = tokens[corpus.word_class[tokens] >= 0]
        labels = wc.LINKER[corpus.word_class[tokens]]
        return fit_linear(context, CLAUSE_TEMPLATES, tokens, labels, rate=0.1)

    link_words, link = cross_fit(folds, fit_link, lambda model, at: model.logits(context, at))

    sites = site_anchors(clauses)
    sites = sites.take(labelled[sites.start])
    is_site = np.array([bool(relations) for relations in corpus.implicit_at(sites)], bool)
    features = site_features(clauses, sites, link[sites.start])
    site_forest = fit_forest(features, is_site, rounds=80, depth=5, rate=0.12)

    explicit = [a.relation for a in corpus.relations if a.relation.type == "explicit"]
    senses = sorted({relation.senses[0] for relation in explicit})
    lexicon, anchors, evidence = build_lexicon(corpus, language, senses, folds)
    templates = np.vstack([_CONNECTIVE_TEMPLATES] + [_ENDING_TEMPLATES] * bool(language.suffixes))

    def train(
        examples: _Examples, sites: Anchors, start: _RelationModels | None
    ) -> _RelationModels:
        gold = examples.corpus.explicit_at(examples.anchors)
        return _RelationModels(
            *_train_connectives(examples, gold, templates, start),
            *_train_senses(examples, gold, senses, start),
            _train_arguments(examples, gold, sites, lexicon, start, examples.corpus is corpus),
        )

    start = None
    if model_labelled:
        examples = _read_model_labelled(model_labelled, language, tagger, link_words, lexicon)
        start = train(examples, Anchors.at_sites(sites.start[:0]), None)
    examples = _Examples(corpus, clauses, anchors, evidence, link[anchors.start])
    models = train(examples, sites.take(is_site), start)
    weights = Weights(tagger, lexicon, link_words, sites=site_forest, **models._asdict())
    return Detector(language, senses, _THRESHOLD, weights)


def _read_model_labelled(
    documents: Sequence[Document],
    language: Language,
    tagger: Tagger,
    link_words: Linear,
    lexicon: Lexicon,
) -> _Examples:
    corpus = Aligned(list(documents), language)
    clauses, anchors = tagger.tag(corpus.segments), lexicon.match(corpus.segments)
    if sum(map(bool, corpus.explicit_at(anchors))) < _FEWEST_MODEL_LABELLED:
        raise MinerError(
            f"The unlabelled text has fewer than {_FEWEST_MODEL_LABELLED} of the corpus's "
            "connectives. Pass more text, in the corpus's language."
        )
    link = link_words.logits(clauses.tagged.context, anchors.start)
    return _Examples(corpus, clauses, anchors, lexicon.evidence(anchors), link)


def _train_connectives(
    examples: _Examples,
    gold: list[list[AlignedRelation]],
    templates: np.ndarray,
    start: _RelationModels | None,
) -> tuple[Linear, Forest]:
    corpus, clauses, anchors, evidence, link = examples
    context, tokens = clauses.tagged.context, anchors.start
    is_connective = np.array([bool(relations) for relations in gold])
    opens_connective = np.isin(tokens, tokens[is_connective])
    first_words, first_trees = (
        (start.connective_words, start.connectives) if start else (None, None)
    )
    words, lexical = cross_fit(
        corpus.document[tokens] % _FOLDS,
        lambda rows: fit_linear(
            context, templates, tokens[rows], opens_connective[rows], rate=0.1, start=first_words
        ),
        lambda model, rows: model.logits(context, tokens[rows]),
    )
    rows = is_doubtful(evidence.occurrences, lexical)
    features = connective_features(clauses, anchors, evidence, link, lexical).take(rows)
    return words, fit_forest(
        features, is_connective[rows], rounds=90, depth=5, rate=0.13, start=first_trees
    )


def _train_senses(
    examples: _Examples,
    gold: list[list[AlignedRelation]],
    senses: list[str],
    start: _RelationModels | None,
) -> tuple[Linear, Forest]:
    corpus, clauses, anchors, evidence, _ = examples
    names = [relations[0].relation.senses[0] if relations else "" for relations in gold]
    is_known = np.isin(names, senses)
    labels = np.array([senses.index(name) for name in names if name in senses])
    anchors, evidence = anchors.take(is_known), Evidence(*(part[is_known] for part in evidence))
    context, tokens = clauses.tagged.context, anchors.start
    words, lexical = cross_fit(
        corpus.document[tokens] % _FOLDS,
        lambda rows: fit_linear(
            *(context, _SENSE_TEMPLATES, tokens[rows], labels[rows], len(senses)),
            bits=14,
            rate=0.15,
            start=start.sense_words if start else None,
        ),
        lambda model, rows: model.logits(context, tokens[rows]),
    )
    anchor, sense, features = sense_features(clauses, anchors, evidence, lexical)
    # Starting these trees from model labels too gained nothing, and cost accuracy on TED talks.
    return words, fit_forest(features, sense == labels[anchor], rounds=40, depth=4, rate=0.2)


def _train_arguments(
    examples: _Examples,
    explicit: list[list[AlignedRelation]],
    sites: Anchors,
    lexicon: Lexicon,
    start: _RelationModels | None,
    calibrate: bool,
) -> ArgumentModel:
    """Each of the `sites` has an implicit relation."""
    corpus, clauses = examples.corpus, examples.clauses
    anchors = examples.anchors.take(np.flatnonzero(list(map(bool, explicit)))).followed_by(sites)
    gold = [relations[0] for relations in explicit + corpus.implicit_at(sites) if relations]
    kind = lexicon.kind_of(anchors)
    shared = anchor_features(clauses, anchors, kind)

    arg2 = arg2_options(clauses, anchors)
    arg2_labels = credit(
        [
            corpus.dice(first, end, gold[owner].connective, gold[owner].arg2)
            for owner, first, end, _ in _rows(*arg2)
        ]
    )
    # Arg1 is learned given a right Arg2, so that the two scores multiply.
    best = best_per_owner(arg2.owner, arg2_labels)
    right = arg2.take(best[arg2_labels[best] > 0])
    arg1 = arg1_options(clauses, anchors.take(right.owner), right)
    given = right.take(arg1.owner)
    arg1_labels = credit(
        [
            corpus.dice(first, end, ((hole[0], hole[1]),), gold[owner].arg1)
            for owner, first, end, *hole in _rows(given.owner, *arg1[1:3], given.start, given.end)
        ]
    )
    arg2_table = arg2_features(clauses, anchors, shared, arg2)
    arg1_table = arg1_features(clauses, right, shared, arg1)
    first2, first1 = (start.arguments.arg2, start.arguments.arg1) if start else (None, None)

    def fit(is_used: np.ndarray) -> ArgumentModel:
        two, one = is_used[arg2.owner], is_used[given.owner]
        return ArgumentModel(
            fit_forest(
                arg2_table.take(two), arg2_labels[two], rounds=80, depth=6, rate=0.14, start=first2
            ),
            fit_forest(
                arg1_table.take(one), arg1_labels[one], rounds=120, depth=6, rate=0.13, start=first1
            ),
            exponent=np.ones(1, np.float32),
        )

    model = fit(np.ones(len(gold), bool))
    is_held_out = corpus.document[anchors.start] % _FOLDS == 1
    rows = np.flatnonzero(is_held_out & (anchors.entry >= 0))
    if not calibrate or len(rows) < _FEWEST_TO_CALIBRATE or is_held_out.mean() > 0.5:
        return model
    ranges, scores = fit(~is_held_out).choose(clauses, anchors.take(rows), kind[rows])
    is_right = [corpus.has_arguments(gold[row], *edges) for row, *edges in _rows(rows, ranges)]
    return model._replace(exponent=_exponent(scores, float(np.mean(is_right))))


def _exponent(scores: np.ndarray, share_right: float) -> np.ndarray:
    """The power that brings the scores' mean nearest to the share that are right."""
    powers = np.linspace(0.25, 2, 176, dtype=np.float32)
    return powers[[np.abs((scores[:, None] ** powers).mean(0) - share_right).argmin()]]


def _rows(*columns: np.ndarray) -> list[list[int]]:
    return np.column_stack(columns).tolist()
