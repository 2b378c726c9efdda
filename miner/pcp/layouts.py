"""The ways to make two arguments out of a candidate's cuts, and choosing among them."""

from itertools import combinations, pairwise

import numpy as np

from miner.detector.arguments import DICE_FOR_RIGHT, credit
from miner.detector.cuts import CENTRE, CUTS, LETTERS, SENTENCES_BACK, Cuts

KEPT = 8  # of each candidate's layouts, the likeliest


def _layouts() -> np.ndarray:
    """Arg2 holds the centre. Arg1 lies before, after or around it, or is an earlier sentence."""
    spans = list(combinations(range(SENTENCES_BACK, CUTS), 2))
    return np.array(
        [
            (start1, end1, start2, end2)
            for start2, end2 in spans
            for start1, end1 in [*spans, *pairwise(range(SENTENCES_BACK + 1))]
            if start2 <= CENTRE < end2
            and (end1 <= start2 or end2 <= start1 or start1 < start2 < end2 < end1)
        ]
    )


LAYOUTS = _layouts()  # [layouts, 4]: the cuts at Arg1's start and end, then Arg2's
_SPANNED = (LAYOUTS[:, ::2, None] <= np.arange(CUTS)) & (np.arange(CUTS) < LAYOUTS[:, 1::2, None])
# [2, layouts, CUTS]: whether the text after each cut is in Arg1, and in Arg2
MEMBERS = np.stack([_SPANNED[:, 0] & ~_SPANNED[:, 1], _SPANNED[:, 1]]).astype(np.float32)


def choose_arguments(
    cuts: Cuts, layouts: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's token ranges, and the probability that both are right; 0 with no layout.

    Layouts that nearly agree support one another, so the best need not be the likeliest.
    """
    members = MEMBERS[:, layouts]
    shared = (members * cuts.features[:, None, :, LETTERS]) @ members.swapaxes(2, 3)
    sizes = shared.diagonal(axis1=2, axis2=3)
    dice = (2 * shared / np.maximum(sizes[..., None] + sizes[..., None, :], 1)).min(0)
    worth = (credit(dice) * probabilities[:, None]).sum(2)
    best = np.arange(len(layouts)), np.where(probabilities > 0, worth, -1).argmax(1)
    ranges = np.take_along_axis(cuts.tokens, LAYOUTS[layouts[best]], 1)
    return ranges, (probabilities * (dice[best] >= DICE_FOR_RIGHT)).sum(1)
