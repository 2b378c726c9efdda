"""The encoder's training examples: the trees' proposals on labelled text, with gold answers."""

from dataclasses import dataclass

import numpy as np

from miner.detector.model import Candidates, Detector
from miner.detector.proposals import Proposals, propose
from miner.pcp.answers import NO_RELATION, answer_for
from miner.pcp.config import PcpConfig
from miner.pcp.windows import WindowBuilder, Windows
from miner.training.alignment import Aligned
from miner.training.corpus import Document
from miner.training.detector import credit

IGNORE = -100  # a label that no loss is taken on


@dataclass(frozen=True)
class Labelled:
    """Labels have one row per candidate."""

    candidates: Candidates
    windows: Windows
    answer: np.ndarray
    is_connective: np.ndarray
    sense: np.ndarray  # into the config's explicit senses
    argument_credit: np.ndarray  # [candidates, choices]


@dataclass(frozen=True)
class Examples(Labelled):
    """Labelled candidates from whole documents, which can also be scored."""

    proposals: Proposals


def build_examples(documents: list[Document], detector: Detector, config: PcpConfig) -> Examples:
    corpus = Aligned(documents, detector.language)
    proposals = propose(detector, corpus.segments, for_encoder=True)
    candidates = proposals.candidates
    anchors, count = candidates.anchors, len(candidates.logit)
    is_site = anchors.entry < 0
    gold = corpus.explicit_at(anchors.take(~is_site)) + corpus.implicit_at(anchors.take(is_site))

    answer, is_connective, sense = np.full((3, count), IGNORE)
    argument_credit = np.full(candidates.argument_probability.shape, IGNORE, np.float32)
    answer[is_site] = answer_for(config.answers, NO_RELATION, "")
    # The encoder says whether a connective starts at a word; the trees say how far it goes.
    starts = [
        a.connective[0][0]
        for a in corpus.relations
        if a.relation.type == "explicit" and a.connective
    ]
    is_connective[~is_site] = np.isin(anchors.start[~is_site], starts)
    for row, relations in enumerate(gold):
        if not relations:
            continue
        aligned, name = relations[0], relations[0].relation.senses[0]
        if is_site[row]:
            index = answer_for(config.answers, name, aligned.relation.connective)
            answer[row] = IGNORE if index is None else index
        elif name in config.explicit_senses:
            sense[row] = config.explicit_senses.index(name)
        choices = candidates.ranges[row, candidates.argument_probability[row] > 0].tolist()
        argument_credit[row, : len(choices)] = credit(
            [
                min(
                    corpus.dice(start1, end1, ((start2, end2),), aligned.arg1),
                    corpus.dice(start2, end2, aligned.connective, aligned.arg2),
                )
                for start1, end1, start2, end2 in choices
            ]
        )
    windows = WindowBuilder(config.encoder_folder())(corpus.segments, candidates)
    return Examples(candidates, windows, answer, is_connective, sense, argument_credit, proposals)
