"""Train a detector. Each model learns from its predecessors' held-out predictions."""

import numpy as np

from miner.detector import arguments
from miner.detector import word_classes as wc
from miner.detector.features import (
    connective_features,
    is_doubtful,
    sense_features,
    site_anchors,
    site_features,
)
from miner.detector.forest import Forest
from miner.detector.lexicon import Anchors, Evidence
from miner.detector.linear import Linear, parse_templates
from miner.detector.model import Detector, Weights
from miner.detector.tagging import CLAUSE_TEMPLATES, Clauses
from miner.errors import MinerError
from miner.text.language import Language
from miner.training.alignment import Aligned, AlignedRelation
from miner.training.corpus import Document
from miner.training.fitting import cross_fit, fit_forest, fit_linear
from miner.training.lexicon import build_lexicon
from miner.training.scoring import DICE_FOR_RIGHT
from miner.training.tagger import train_tagger

_FOLDS = 5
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


def train_detector(
    documents: list[Document], treebanks: list[Document], language: Language
) -> Detector:
    """`treebanks` only teach word classes."""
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

    explicit = [a.relation for a in corpus.relations if a.relation.type == "explicit"]
    senses = sorted({relation.senses[0] for relation in explicit})
    lexicon, anchors, evidence = build_lexicon(corpus, language, senses, folds)
    gold = corpus.explicit_at(anchors)
    is_connective = np.array([bool(relations) for relations in gold])
    opens_connective = np.isin(anchors.start, anchors.start[is_connective])
    templates = np.vstack([_CONNECTIVE_TEMPLATES] + [_ENDING_TEMPLATES] * bool(language.suffixes))
    connective_words, lexical = cross_fit(
        folds[anchors.start],
        lambda rows: fit_linear(
            context, templates, anchors.start[rows], opens_connective[rows], rate=0.1
        ),
        lambda model, rows: model.logits(context, anchors.start[rows]),
    )
    features = connective_features(clauses, anchors, evidence, link[anchors.start], lexical)
    rows = is_doubtful(evidence.occurrences, lexical)
    connectives = fit_forest(
        features.take(rows), is_connective[rows], rounds=90, depth=5, rate=0.13
    )

    sites = site_anchors(clauses)
    sites = sites.take(labelled[sites.start])
    site_gold = corpus.implicit_at(sites)
    is_site = np.array([bool(relations) for relations in site_gold])
    features = site_features(clauses, sites, link[sites.start])
    site_forest = fit_forest(features, is_site, rounds=80, depth=5, rate=0.12)

    anchors, gold = anchors.take(is_connective), [relations for relations in gold if relations]
    evidence = Evidence(*(column[is_connective] for column in evidence))
    sense_words, sense_forest = _train_senses(clauses, anchors, evidence, gold, senses, folds)

    anchors = anchors.followed_by(sites.take(is_site))
    relations = [relations[0] for relations in gold + site_gold if relations]
    argument_model = _train_arguments(corpus, clauses, anchors, lexicon.kind_of(anchors), relations)
    weights = Weights(
        *(tagger, lexicon, link_words, connective_words, sense_words),
        *(connectives, sense_forest, site_forest, argument_model),
    )
    return Detector(language, senses, _THRESHOLD, weights)


def _train_senses(
    clauses: Clauses,
    anchors: Anchors,
    evidence: Evidence,
    gold: list[list[AlignedRelation]],
    senses: list[str],
    folds: np.ndarray,
) -> tuple[Linear, Forest]:
    context = clauses.tagged.context
    labels = np.array([senses.index(relations[0].relation.senses[0]) for relations in gold])
    words, lexical = cross_fit(
        folds[anchors.start],
        lambda rows: fit_linear(
            context,
            _SENSE_TEMPLATES,
            anchors.start[rows],
            labels[rows],
            len(senses),
            bits=14,
            rate=0.25,
        ),
        lambda model, rows: model.logits(context, anchors.start[rows]),
    )
    anchor, sense, features = sense_features(clauses, anchors, evidence, lexical)
    return words, fit_forest(features, sense == labels[anchor], rounds=40, depth=4, rate=0.2)


def _train_arguments(
    corpus: Aligned,
    clauses: Clauses,
    anchors: Anchors,
    kind: np.ndarray,
    gold: list[AlignedRelation],
) -> arguments.ArgumentModel:
    shared = arguments.anchor_features(clauses, anchors, kind)
    arg2 = arguments.arg2_options(clauses, anchors)
    arg2_labels = credit(
        [
            corpus.dice(start, end, gold[owner].connective, gold[owner].arg2)
            for owner, start, end, _ in zip(*arg2, strict=True)
        ]
    )
    features = arguments.arg2_features(clauses, anchors, shared, arg2)
    arg2_forest = fit_forest(features, arg2_labels, rounds=80, depth=6, rate=0.14)

    # Arg1 is learned given a right Arg2, so that the two probabilities multiply.
    best, _ = arguments.best_per_owner(arg2.owner, arg2_labels, 1)
    arg2 = arg2.take(best[arg2_labels[best] > 0])
    arg1 = arguments.arg1_options(clauses, anchors.take(arg2.owner), arg2)
    given = arg2.take(arg1.owner)
    arg1_labels = credit(
        [
            corpus.dice(start, end, ((hole_start, hole_end),), gold[owner].arg1)
            for start, end, owner, hole_start, hole_end in zip(
                arg1.start, arg1.end, given.owner, given.start, given.end, strict=True
            )
        ]
    )
    features = arguments.arg1_features(clauses, arg2, shared, arg1)
    arg1_forest = fit_forest(features, arg1_labels, rounds=120, depth=6, rate=0.13)
    return arguments.ArgumentModel(arg2_forest, arg1_forest)


def credit(dice: list[float]) -> np.ndarray:
    """0 for a wrong argument. A right one earns less unless it is exact, so no word is lost."""
    scores = np.array(dice, np.float32)
    return np.select([scores == 1, scores >= DICE_FOR_RIGHT], [1, 0.85 * scores])
