"""Collect a corpus's connectives, with how often each is used and in which sense."""

from collections import Counter

import numpy as np
import pyarrow as pa

from miner.detector.lexicon import MAX_WORDS, Anchors, Evidence, Lexicon
from miner.text.language import Language
from miner.text.segments import segment
from miner.training.alignment import Aligned

Entry = tuple[tuple[int, ...], ...]

_FEWEST_USES = 2  # a form that was labelled once is as often a slip as a connective
_USES_FOR_OWN_KIND = 8
_LISTED_USES = 4  # what being on the language's list of connectives is worth


def build_lexicon(
    corpus: Aligned, language: Language, senses: list[str], folds: np.ndarray
) -> tuple[Lexicon, Anchors, Evidence]:
    """The lexicon, its occurrences in the texts with relations, and the evidence on each.

    That evidence comes from the other folds, so that it does not give the label away.
    """
    words = corpus.segments.key
    uses: Counter[Entry] = Counter(
        tuple(tuple(words[start:end].tolist()) for start, end in aligned.connective)
        for aligned in corpus.relations
        if aligned.relation.type == "explicit" and 1 <= len(aligned.connective) <= 2
    )
    listed = {
        (tuple(segment(pa.array([text], pa.large_string()), language).key.tolist()),): sense
        for sense, texts in language.connectives.items()
        for text in texts
        if sense in senses
    }
    attested = {entry for entry, count in uses.items() if count >= _FEWEST_USES}
    entries = sorted(e for e in attested | set(listed) if max(map(len, e)) <= MAX_WORDS)

    table = np.zeros((len(entries), 2, MAX_WORDS), np.uint32)
    listed_counts = np.zeros((len(entries), len(senses)), np.int32)
    for row, entry in enumerate(entries):
        for part, hashes in enumerate(entry):
            table[row, part, : len(hashes)] = hashes
        if entry in listed:
            listed_counts[row, senses.index(listed[entry])] = _LISTED_USES
    frequent = [entry for entry, count in uses.most_common(250) if count >= _USES_FOR_OWN_KIND]
    kind = np.array([frequent.index(e) + 1 if e in frequent else 0 for e in entries], np.uint8)
    lexicon = Lexicon(table, kind, listed_counts.sum(1, dtype=np.int32), listed_counts)

    anchors = lexicon.match(corpus.segments)
    has_relations = np.array([bool(document.relations) for document in corpus.documents])
    anchors = anchors.take(has_relations[corpus.document[anchors.start]])
    fold = folds[anchors.start]
    occurrences = np.zeros((folds.max() + 1, len(entries)), np.int32)
    counts = np.zeros((*occurrences.shape, len(senses)), np.int32)
    np.add.at(occurrences, (fold, anchors.entry), 1)
    for row, gold in enumerate(corpus.explicit_at(anchors)):
        if gold:
            counts[fold[row], anchors.entry[row], senses.index(gold[0].relation.senses[0])] += 1
    lexicon = lexicon._replace(
        occurrences=lexicon.occurrences + occurrences.sum(0, dtype=np.int32),
        sense_counts=listed_counts + counts.sum(0, dtype=np.int32),
    )
    whole = lexicon.evidence(anchors)
    elsewhere = whole.sense_counts - counts[fold, anchors.entry]
    evidence = Evidence(
        whole.kind,
        whole.occurrences - occurrences[fold, anchors.entry],
        elsewhere.sum(1),
        elsewhere,
    )
    # A form whose parts never fall in one sentence was never matched, and so has no sense.
    has_sense = lexicon.sense_counts.sum(1) > 0
    kept = has_sense[anchors.entry]
    anchors = anchors._replace(entry=(np.cumsum(has_sense) - 1)[anchors.entry]).take(kept)
    return (
        Lexicon(*(column[has_sense] for column in lexicon)),
        anchors,
        Evidence(*(column[kept] for column in evidence)),
    )
