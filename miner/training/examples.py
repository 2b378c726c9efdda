"""The encoder's training examples: the trees' proposals on labelled text, with gold answers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from miner.detector.model import Candidates, Detector
from miner.detector.proposals import Proposals, propose
from miner.pcp.answers import answer_for
from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import logit
from miner.pcp.model import PcpModel
from miner.pcp.windows import WindowBuilder, Windows
from miner.senses import NO_RELATION
from miner.training.alignment import Aligned
from miner.training.corpus import Document
from miner.training.detector import credit

IGNORE = -100  # a label that no loss is taken on


@dataclass(frozen=True)
class Labelled:
    """Labels have one row per candidate. A choice is an index, or a teacher's probabilities."""

    candidates: Candidates
    windows: Windows
    answer: np.ndarray
    is_connective: np.ndarray
    sense: np.ndarray  # into the config's explicit senses
    argument_credit: np.ndarray  # [candidates, choices]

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

        trees = logit(self.candidates.argument_probability[rows])
        arguments = logits.arguments + torch.as_tensor(trees, device=logits.answers.device)
        total = (
            choice(logits.answers, self.answer)
            + choice(logits.senses, self.sense)
            + binary(logits.connective, self.is_connective)
            + 0.5 * binary(arguments, self.argument_credit)
        )
        return total / len(rows)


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
    windows = WindowBuilder(config.vocabulary())(corpus.segments, candidates)
    return Examples(candidates, windows, answer, is_connective, sense, argument_credit, proposals)
