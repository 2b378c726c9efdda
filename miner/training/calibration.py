"""Fit the few weights that mix the trees' and the encoder's logits into probabilities."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from miner.pcp.config import Calibration, PcpConfig
from miner.pcp.decisions import Readings, Terms
from miner.training.examples import IGNORE, Examples

_PULL = 2.0  # towards the default weights, which matters only on a tiny dev set


def calibrate(dev: Examples, readings: Readings, config: PcpConfig) -> Calibration:
    proposals, start = dev.proposals, Calibration()
    terms = Terms(proposals, readings, config)
    count = len(proposals.sense_probabilities)

    is_exact = dev.sense[:count] != IGNORE
    names = [config.explicit_senses[index] for index in dev.sense[:count].clip(0)]
    sense = np.array([proposals.senses.index(n) if n in proposals.senses else 0 for n in names])
    possible = proposals.sense_probabilities > 0
    has_sense = is_exact & possible[np.arange(count), sense]
    answer, is_boundary = dev.answer[count:], proposals.is_boundary[count:]
    has_gold = np.array([gold is not None for gold in dev.gold], bool)
    chosen = zip(dev.gold, terms.ranges.tolist(), strict=True)
    has_arguments = np.array(
        [gold is not None and dev.corpus.has_arguments(gold, *edges) for gold, edges in chosen],
        bool,
    )
    return Calibration(
        _fit(start.connective, terms.connective, is_exact, np.ones(count, bool)),
        _fit(start.sense, terms.sense, sense, has_sense, possible),
        _fit(start.arguments, terms.arguments, has_arguments, has_gold & terms.has_layout),
        _fit(start.boundary, terms.site, answer, (answer != IGNORE) & is_boundary),
        _fit(start.inner, terms.site, answer, (answer != IGNORE) & ~is_boundary),
    )


def _fit(
    start: tuple[float, ...],
    terms: list[np.ndarray],
    labels: np.ndarray,
    rows: np.ndarray,
    possible: np.ndarray | None = None,
) -> tuple[float, ...]:
    """Maximum likelihood: logistic for boolean labels, else softmax over the possible classes."""
    stacked = torch.tensor(np.stack([term[rows] for term in terms], -1), dtype=torch.float64)
    targets = torch.tensor(labels[rows])
    origin = torch.tensor(start, dtype=torch.float64)
    weights = origin.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = stacked @ weights
        if possible is not None:
            logits = logits.masked_fill(torch.tensor(~possible[rows]), -1e9)
        if targets.dtype == torch.bool:
            total = binary_cross_entropy_with_logits(logits, targets.double(), reduction="sum")
        else:
            total = cross_entropy(logits, targets, reduction="sum")
        total = total + _PULL * (weights - origin).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return tuple(round(weight, 4) for weight in weights.tolist())
