"""Score every layout of a candidate's arguments from the encoder's states at its cuts."""

import torch
from torch import nn

from miner.detector.cuts import (
    CENTRE,
    CUTS,
    FEATURES,
    IS_SITE,
    IS_SPARE,
    LETTERS,
    SCORE,
    SENTENCES_BACK,
)
from miner.pcp.layouts import LAYOUTS, MEMBERS

IMPOSSIBLE = -1e4  # a logit that fp16 can hold
_WIDTH = 64


class PossibleLayouts(nn.Module):
    """From cuts' features to a mask: no spare cut is used, and each argument has words."""

    def __init__(self) -> None:
        super().__init__()
        layouts = torch.tensor(LAYOUTS)
        is_earlier = layouts[:, 0] < SENTENCES_BACK
        uses = nn.functional.one_hot(layouts, CUTS).float()
        uses[is_earlier, 1] = 0  # an earlier sentence may end at a spare cut
        self.uses = nn.Buffer(uses.sum(1).T, persistent=False)
        self.members = nn.Buffer(torch.tensor(MEMBERS).mT, persistent=False)
        # A site lies inside a sentence, and opens the later of its two arguments.
        suits_site = (layouts[:, 1] <= CENTRE) & (layouts[:, 2] == CENTRE) & ~is_earlier
        self.suits_site = nn.Buffer(suits_site, persistent=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        is_set = (features > 0).to(self.uses.dtype)
        has_words = (is_set[..., LETTERS] @ self.members).amin(0) > 0
        is_suited = self.suits_site | (features[:, :1, IS_SITE] == 0)
        return (is_set[..., IS_SPARE] @ self.uses == 0) & has_words & is_suited


class ArgumentHead(nn.Module):
    """Each cut gets a score for each role that it could play. A layout's logit is their sum."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.candidate, self.sides = nn.Linear(width, _WIDTH), nn.Linear(width, 2 * _WIDTH)
        self.features = nn.Linear(FEATURES, _WIDTH)
        self.places = nn.Parameter(0.2 * torch.randn(CUTS, _WIDTH))
        self.dropout = nn.Dropout(0.2)
        self.comparison = nn.TransformerEncoderLayer(
            _WIDTH, 4, 2 * _WIDTH, activation="gelu", batch_first=True, norm_first=True
        )
        roles = _roles()
        self.scores = nn.Sequential(
            *(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.GELU()),
            nn.Linear(_WIDTH, roles.shape[2]),
        )
        self.roles = nn.Buffer(roles.flatten(1).T, persistent=False)
        self.possible = PossibleLayouts()

    def forward(
        self,
        states: torch.Tensor,
        context: torch.Tensor,
        cut_pieces: torch.Tensor,
        features: torch.Tensor,
    ) -> torch.Tensor:
        """[candidates, layouts]. The last two inputs are as in miner.pcp.batching.Batch."""
        after, before = self.sides(self.dropout(context)).chunk(2, 1)
        scaled = features.to(states.dtype)
        scaled[..., SCORE] = (scaled[..., SCORE].clamp(max=170) - 128) / 24
        scaled[..., LETTERS] = scaled[..., LETTERS].log1p() / 3
        cuts = after[cut_pieces[..., 0]] + before[cut_pieces[..., 1]] + self.features(scaled)
        cuts = cuts + self.candidate(self.dropout(states))[:, None] + self.places
        scores = self.scores(self.comparison(cuts))
        scores = torch.cat(
            [scores[..., :-2], scores[..., -2:] * (scaled[..., LETTERS, None] > 0)], 2
        )
        return (scores.flatten(1) @ self.roles).masked_fill(~self.possible(features), IMPOSSIBLE)


def _roles() -> torch.Tensor:
    """[layouts, CUTS, 7]: a cut is one of four edges, joins the arguments, or is inside either."""
    start1, end1, start2, end2 = nn.functional.one_hot(torch.tensor(LAYOUTS), CUTS).unbind(1)
    joins = end1 * start2 + end2 * start1
    return torch.stack([start1, end1, start2, end2, joins, *torch.tensor(MEMBERS)], 2)
