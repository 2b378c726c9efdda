"""Train a PCP adapter: unwritten connectives at masks, and a second opinion on the trees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from tqdm import tqdm

from miner.pcp.batching import Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings, decide, logit
from miner.pcp.model import Logits, PcpModel
from miner.pcp.reader import Reader
from miner.rows import to_table
from miner.training.adapter import add_adapter, measure_input_ranges, new_model, save_adapter
from miner.training.calibration import calibrate
from miner.training.corpus import Document
from miner.training.examples import IGNORE, Examples, Labelled
from miner.training.scoring import judge, summarise

_MEASURES = ("connective_f1", "sense_accuracy", "arguments_right", "implicit_f1")
_WARM_UP = 0.06
_WINDOWS_FOR_RANGES = 24


@dataclass(frozen=True)
class Schedule:
    epochs: int = 4
    learning_rate: float = 1e-3
    batch_pieces: int = 600
    rank: int = 16
    frozen_layers: int = 2  # with no adapter in them, they need no backward pass
    seed: int = 0


def train_pcp(
    train: list[Examples],
    dev: Examples,
    dev_documents: list[Document],
    config: PcpConfig,
    schedule: Schedule,
    folder: Path,
    report: Callable[[str], None],
    pretraining: Sequence[Labelled] = (),
) -> dict[str, float]:
    """Save the epoch that scores best on dev, and return its scores."""
    torch.manual_seed(schedule.seed)
    random = np.random.default_rng(schedule.seed)
    model = new_model(config).eval()
    reader = Reader(model, "cuda" if torch.cuda.is_available() else "cpu")
    batcher = Batcher(train[0].windows)
    sample = random.permutation(batcher.useful)[:_WINDOWS_FOR_RANGES, None]
    batches = (batcher.pack(group, reader.device) for group in sample)
    input_ranges = measure_input_ranges(model.encoder, batches)
    add_adapter(model.encoder, schedule.rank, schedule.frozen_layers, input_ranges)
    if pretraining:
        for _ in _epochs(model, pretraining, replace(schedule, epochs=1), random):
            report("pre-training is done")
    best: dict[str, float] = {}
    for epoch in _epochs(model, train, schedule, random):
        readings = reader(dev.windows)
        calibrated = replace(config, calibration=calibrate(dev, readings, config))
        scores = score_readings(dev, dev_documents, readings, calibrated)
        report(f"epoch {epoch}: " + ", ".join(f"{m} {scores.get(m, 0)}" for m in _MEASURES))
        if not best or _total(scores) >= _total(best):
            best = scores
            folder.mkdir(parents=True, exist_ok=True)
            save_adapter(model, input_ranges, folder)
            calibrated.save(folder)
    return best


def _epochs(
    model: PcpModel, parts: Sequence[Labelled], schedule: Schedule, random: np.random.Generator
) -> Iterator[int]:
    """Train, and yield each epoch's number, from 1, with the model ready to be evaluated."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, schedule.learning_rate, (0.9, 0.98), fused=True)
    batchers = [Batcher(part.windows) for part in parts]
    for epoch in range(schedule.epochs):
        steps = [
            (part, batcher, group)
            for part, batcher in zip(parts, batchers, strict=True)
            for group in batcher.shuffled(schedule.batch_pieces, random)
        ]
        model.train()
        order = tqdm(random.permutation(len(steps)), f"epoch {epoch + 1}", disable=None)
        for done, step in enumerate(order):
            progress = (epoch + (done + 0.5) / len(steps)) / schedule.epochs
            share = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
            part, batcher, group = steps[step]
            batch = batcher.pack(group, parameters[0].device)
            _loss(model(batch), part, batch.candidates).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()
        model.eval()
        yield epoch + 1


def _total(scores: dict[str, float]) -> float:
    return sum(scores.get(measure, 0) for measure in _MEASURES)


def _loss(logits: Logits, examples: Labelled, rows: np.ndarray) -> torch.Tensor:
    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=logits.answers.device)

    def binary(predicted: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
        targets = tensor(labels[rows]).float()
        known = targets != IGNORE
        return binary_cross_entropy_with_logits(predicted[known], targets[known], reduction="sum")

    def choice(predicted: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
        return cross_entropy(predicted, tensor(labels[rows]), reduction="sum", label_smoothing=0.03)

    trees = tensor(logit(examples.candidates.argument_probability[rows]))
    total = (
        choice(logits.answers, examples.answer)
        + choice(logits.senses, examples.sense)
        + binary(logits.connective, examples.is_connective)
        + 0.5 * binary(logits.arguments + trees, examples.argument_credit)
    )
    return total / len(rows)


def score_readings(
    examples: Examples, documents: list[Document], readings: Readings, config: PcpConfig
) -> dict[str, float]:
    proposals = examples.proposals
    found = decide(proposals, readings, config)
    table = to_table(proposals.segments, proposals.is_coordinator, found, 0)
    return summarise(documents, judge(documents, table.rename_columns({"document": "row"})))
