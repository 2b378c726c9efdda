"""A corpus's gold argument pairs, as a pair model is trained and scored on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from miner.errors import MinerError
from miner.pcp.answers import answer_for
from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.model import PairModel
from miner.pcp.prompts import Pairs, PromptBuilder
from miner.pcp.windows import Windows
from miner.senses import ENTREL, NO_RELATION
from miner.training.corpus import Document, span_text


class GoldPair(NamedTuple):
    arg1: str
    arg2: str
    connective: str
    senses: tuple[str, ...]  # any of them is right


class Masked(NamedTuple):
    """Windows, and the vocabulary piece that belongs at each place that is read."""

    windows: Windows
    targets: np.ndarray

    def loss(self, model: PairModel, batch: Batch, smoothing: float) -> torch.Tensor:
        logits = model.vocabulary_logits(batch)
        targets = torch.as_tensor(self.targets[batch.candidates], device=logits.device)
        return cross_entropy(logits, targets, label_smoothing=smoothing)


def gold_pairs(documents: list[Document], config: PcpConfig) -> list[GoldPair]:
    """The relations of the types that this model labels. Two on the same spans are one pair."""
    senses = {answer.sense for answer in config.answers}
    types = ["explicit" if config.labels_explicit else "implicit"]
    types += [name.lower() for name in (ENTREL, NO_RELATION) if name in senses]
    pairs: dict[tuple, GoldPair] = {}
    for index, document in enumerate(documents):
        for item in document.relations:
            # GDTB has a few implicit relations whose sense is NoRel.
            if item.type in types and set(item.senses) - ({NO_RELATION} - senses):
                arg1, arg2 = (span_text(document.text, spans) for spans in (item.arg1, item.arg2))
                key = index, item.connective_spans, item.arg1, item.arg2
                pair = pairs.get(key) or GoldPair(arg1, arg2, item.connective.lower(), ())
                pairs[key] = pair._replace(senses=pair.senses + item.senses)
    if not pairs:
        raise MinerError(f"The corpus has no {types[0]} relations with senses. Pass another.")
    return list(pairs.values())


def as_columns(pairs: Sequence[GoldPair]) -> Pairs:
    return {name: [getattr(pair, name) for pair in pairs] for name in GoldPair._fields[:3]}


def with_answers(pairs: list[GoldPair], config: PcpConfig) -> tuple[Pairs, list[int]]:
    """One example for each of a pair's senses that has an answer."""
    examples = [
        (pair, answer)
        for pair in pairs
        for answer in dict.fromkeys(
            answer_for(config.answers, sense, pair.connective) for sense in pair.senses
        )
        if answer is not None
    ]
    if not examples:
        raise MinerError(
            f"No answer fits the corpus's senses, such as {pairs[0].senses[0]}. "
            "Pass other --answers."
        )
    return as_columns([pair for pair, _ in examples]), [answer for _, answer in examples]


def prompts(pairs: Pairs, config: PcpConfig) -> Windows:
    return PromptBuilder(config.template or "", config.vocabulary())(pairs)


def prompted(pairs: Pairs, answers: list[int], config: PcpConfig) -> Masked:
    return Masked(prompts(pairs, config), np.array(config.answer_pieces())[answers])
