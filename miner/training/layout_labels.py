"""Which layouts of a candidate's cuts come nearest to its gold arguments."""

import numpy as np
import torch

from miner.detector.arguments import DICE_FOR_RIGHT
from miner.detector.cuts import LETTERS, Cuts, letters_between
from miner.pcp.argument_head import PossibleLayouts
from miner.pcp.layouts import KEPT, MEMBERS
from miner.text.tokens import letter_total
from miner.training.alignment import Aligned, AlignedRelation

_SHARPNESS = 20  # a layout that is 5% further from the gold gets about a third of the weight


def label_layouts(
    corpus: Aligned, cuts: Cuts, gold: list[AlignedRelation | None]
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's nearest layouts, and their weights: 1 in all, or 0 if none is right."""
    total, possible = letter_total(corpus.segments.tokens), PossibleLayouts()
    layouts, weights = np.zeros((len(gold), KEPT), int), np.zeros((len(gold), KEPT), np.float32)
    for row, (tokens, features, aligned) in enumerate(zip(*cuts, gold, strict=True)):
        if aligned is None:
            continue
        dice = np.zeros(MEMBERS.shape[:2])
        for side, ranges in enumerate([aligned.arg1, aligned.arg2]):
            shared = sum(MEMBERS[side] @ letters_between(total, tokens, *part) for part in ranges)
            size = sum(total[end] - total[start] for start, end in ranges)
            dice[side] = 2 * shared / np.maximum(MEMBERS[side] @ features[:, LETTERS] + size, 1)
        is_possible = possible(torch.tensor(features[None]))[0].numpy()
        if (dice.min(0)[is_possible] >= DICE_FOR_RIGHT).any():
            nearness = np.exp(_SHARPNESS * dice.sum(0)) * is_possible
            layouts[row] = np.argsort(-nearness, kind="stable")[:KEPT]
            weights[row] = nearness[layouts[row]] / nearness[layouts[row]].sum()
    return layouts, weights
