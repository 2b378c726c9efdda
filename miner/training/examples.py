"""The encoder's training examples: the trees' proposals on labelled text, with gold answers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from miner.detector.model import Detector
from miner.detector.proposals import Proposals, propose
from miner.pcp.answers import answer_for
from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.model import PcpModel
from miner.pcp.windows import WindowBuilder, Windows
from miner.senses import NO_RELATION
from miner.training.alignment import Aligned, AlignedRelation
from miner.training.corpus import Document
from miner.training.layout_labels import label_layouts

IGNORE = -100  # a label that no loss is taken on


@dataclass(frozen=True)
class Labelled:
    """Labels have one row per candidate. A choice is an index, or a teacher's probabilities."""

    windows: Windows
    answer: np.ndarray
    is_connective: np.ndarray
    sense: np.ndarray  # into the config's explicit senses
    layouts: np.ndarray  # [candidates, a few]
    layout_weights: np.ndarray  # 0 where nothing is known

    def loss(self, model: PcpModel, batch: Batch, smoothing: float) -> torch.Tensor:
        logits, rows = model(batch), batch.candidates

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(values[rows], device=logits.answers.device)

        def binary(predicted: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
            targets = tensor(labels).float()
            losses = binary_cross_entropy_with_logits(predicted, targets, reduction="none")
            return losses[targets != IGNORE].sum()

        def choice(predicted: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
            share = smoothing if labels.ndim == 1 else 0
            return cross_entropy(predicted, tensor(labels), reduction="sum", label_smoothing=share)

        layouts = logits.arguments.log_softmax(1).gather(1, tensor(self.layouts))
        total = (
            choice(logits.answers, self.answer)
            + choice(logits.senses, self.sense)
            + binary(logits.connective, self.is_connective)
            - (layouts * tensor(self.layout_weights)).sum()
        )
        return total / len(rows)


@dataclass(frozen=True)
class Examples(Labelled):
    """Labelled candidates from whole documents, which can also be scored."""

    proposals: Proposals
    corpus: Aligned
    gold: list[AlignedRelation | None]  # per candidate


def build_examples(documents: list[Document], detector: Detector, config: PcpConfig) -> Examples:
    corpus = Aligned(documents, detector.language)
    proposals = propose(detector, corpus.segments, for_encoder=True)
    anchors = proposals.candidates.anchors
    is_site = anchors.entry < 0
    found = corpus.explicit_at(anchors.take(~is_site)) + corpus.implicit_at(anchors.take(is_site))
    gold = [relations[0] if relations else None for relations in found]

    answer, is_connective, sense = np.full((3, len(gold)), IGNORE)
    answer[is_site] = answer_for(config.answers, NO_RELATION, "")
    # The encoder says whether a connective starts at a word; the trees say how far it goes.
    starts = [
        a.connective[0][0]
        for a in corpus.relations
        if a.relation.type == "explicit" and a.connective
    ]
    is_connective[~is_site] = np.isin(anchors.start[~is_site], starts)
    for row, aligned in enumerate(gold):
        if aligned is None:
            continue
        name = aligned.relation.senses[0]
        if is_site[row]:
            index = answer_for(config.answers, name, aligned.relation.connective)
            answer[row] = IGNORE if index is None else index
        elif name in config.explicit_senses:
            sense[row] = config.explicit_senses.index(name)
    assert proposals.cuts is not None
    labels = answer, is_connective, sense, *label_layouts(corpus, proposals.cuts, gold)
    windows = WindowBuilder(config.vocabulary())(proposals)
    return Examples(windows, *labels, proposals, corpus, gold)
