"""Train the word-class tagger and the clause-boundary model."""

from collections import Counter, defaultdict

import numpy as np

from miner.detector import word_classes as wc
from miner.detector.linear import Linear
from miner.detector.tagging import (
    CLASS_TEMPLATES,
    CLAUSE_TEMPLATES,
    Clauses,
    Tagged,
    Tagger,
    Vocabulary,
    class_pairs,
    lexical_context,
)
from miner.training.alignment import Aligned
from miner.training.fitting import cross_fit, fit_linear

_RANKED_WORDS = 120
_RAREST_CUT = 0.005
_SURE_USES, _SURE_SHARE = 15, 0.985
_FEWEST_USES = 3  # rarer words stand in for the unknown words of new text


def train_tagger(
    corpus: Aligned, folds: np.ndarray, labelled: np.ndarray
) -> tuple[Tagger, Clauses]:
    """The tagger, and the corpus as taggers that did not see it read it.

    Per token, `folds` gives its fold and `labelled` whether its text has relations.
    """
    vocabulary = _vocabulary(corpus)
    context, slots = lexical_context(corpus.segments, vocabulary)

    def fit_classes(tokens: np.ndarray) -> Linear:
        tokens = tokens[corpus.word_class[tokens] >= 0]
        labels = corpus.word_class[tokens]
        return fit_linear(context, CLASS_TEMPLATES, tokens, labels, len(wc.NAMES), bits=16)

    classes, word_class = cross_fit(folds, fit_classes, lambda model, at: model.best(context, at))
    only_class = vocabulary.only_class[slots]
    word_class = np.where(only_class == wc.OUTSIDE, word_class, only_class)
    tagged = Tagged(corpus.segments, context, vocabulary.rank[slots], word_class)

    is_example = labelled & (np.diff(corpus.segments.sentence, prepend=-1) == 0)
    pairs = class_pairs(word_class)
    seen, cuts = (
        np.bincount(pairs[rows], minlength=wc.OUTSIDE**2)
        for rows in (is_example, is_example & corpus.starts_clause)
    )
    may_cut = cuts + 0.5 >= _RAREST_CUT * seen
    doubtful = np.flatnonzero(may_cut[pairs])

    def fit_clauses(rows: np.ndarray) -> Linear:
        tokens = doubtful[rows][is_example[doubtful[rows]]]
        return fit_linear(context, CLAUSE_TEMPLATES, tokens, corpus.starts_clause[tokens], rate=0.1)

    clauses, logits = cross_fit(
        folds[doubtful], fit_clauses, lambda model, rows: model.logits(context, doubtful[rows])
    )
    tagger = Tagger(vocabulary, classes, clauses, may_cut)
    return tagger, Clauses.from_logits(tagged, doubtful, logits)


def _vocabulary(corpus: Aligned) -> Vocabulary:
    classes: defaultdict[int, Counter[int]] = defaultdict(Counter)
    pairs = zip(corpus.segments.tokens.word.tolist(), corpus.word_class.tolist(), strict=True)
    for word, word_class in pairs:
        if word_class >= 0:
            classes[word][word_class] += 1
    words = [word for word, counts in classes.items() if counts.total() >= _FEWEST_USES]
    words.sort(key=lambda word: -classes[word].total())
    size = 1 << (3 * len(words)).bit_length()
    vocabulary = Vocabulary(
        keys=np.zeros(size, np.uint32),
        usual=np.zeros(size, np.uint16),
        rank=np.zeros(size, np.uint8),
        only_class=np.full(size, wc.OUTSIDE, np.uint8),
    )
    for rank, word in enumerate(words, 1):
        slot = vocabulary.slots(np.array([word], np.uint32))[0]
        counts = classes[word]
        usual = [name for name, count in counts.most_common(2) if count >= 0.1 * counts.total()]
        vocabulary.keys[slot] = word
        vocabulary.usual[slot] = sum((name + 1) << 6 * place for place, name in enumerate(usual))
        vocabulary.rank[slot] = rank if rank <= _RANKED_WORDS else 0
        commonest, uses = counts.most_common(1)[0]
        if uses >= max(_SURE_USES, _SURE_SHARE * counts.total()):
            vocabulary.only_class[slot] = commonest
    return vocabulary
