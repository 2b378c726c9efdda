"""The training loop of every encoder model: seeded, resumable, and keeping the best epoch."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from tqdm import tqdm

from miner.pcp.batching import Batch, Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings
from miner.pcp.reader import Reader
from miner.pcp.windows import Windows
from miner.training.adapter import Trainee
from miner.training.checkpoint import Checkpoint
from miner.training.schedule import Schedule

Scores = dict[str, float]
PRETRAINING = "pre-training"  # a phase whose epochs are never kept
_CHECKPOINT_SECONDS = 600
_HEAD_RATE = 1.5e-3


class Lessons(Protocol):
    @property
    def windows(self) -> Windows: ...

    def loss(self, model: Any, batch: Batch, smoothing: float) -> torch.Tensor: ...


class Phase(NamedTuple):
    parts: Sequence[Lessons]
    schedule: Schedule
    name: str = "epoch"


@dataclass(frozen=True)
class Validation:
    """`judge` gives the dev scores, and the config to save with them. `measures` are summed."""

    windows: Windows
    judge: Callable[[Readings], tuple[Scores, PcpConfig]]
    measures: Sequence[str]

    def total(self, scores: Scores) -> float:
        return sum(scores.get(measure, 0) for measure in self.measures)


class _Step(NamedTuple):
    part: Lessons
    batcher: Batcher
    group: np.ndarray


def train(
    config: PcpConfig,
    phases: Sequence[Phase],
    dev: Validation,
    folder: Path,
    report: Callable[[str], None],
    trainee: Trainee | None = None,
) -> Scores:
    """Save the epoch that scores best on dev, and return its scores.

    A `trainee` is trained on in place of a new one. The caller removes the checkpoint when it is
    done.
    """
    checkpoint = Checkpoint(folder, _fingerprint(config, phases))
    trainee = trainee or Trainee(config, phases[-1].schedule, phases[-1].parts[0].windows)
    reader = Reader(trainee.model, trainee.device.type)
    for name in _run(trainee, phases, checkpoint, report):
        scores, judged = dev.judge(reader(dev.windows))
        report(f"{name}: " + ", ".join(f"{m} {scores.get(m, 0)}" for m in dev.measures))
        if not checkpoint.best or dev.total(scores) >= dev.total(checkpoint.best):
            checkpoint.best = scores
            trainee.save(folder)
            judged.save(folder)
    checkpoint.save(None)
    return checkpoint.best


def _run(
    trainee: Trainee, phases: Sequence[Phase], checkpoint: Checkpoint, report: Callable[[str], None]
) -> Iterator[str]:
    """Train on from the checkpoint. Yields the name of each epoch that may be kept, as it ends."""
    resumed, step, saved = checkpoint.step, 0, time.monotonic()
    for phase in phases:
        schedule, first = phase.schedule, step
        optimiser = torch.optim.AdamW(
            _groups(trainee, schedule),
            betas=(0.9, schedule.second_moment),
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        for epoch in range(schedule.epochs):
            steps = _shuffled(phase, epoch)
            name = f"{phase.name} {epoch + 1}"
            skipped = min(max(resumed - step, 0), len(steps))
            step += skipped
            if skipped == len(steps):
                continue
            if step == resumed > 0:
                report(f"Resuming {name} at step {skipped} of {len(steps)}")
                checkpoint.restore(optimiser, with_moments=step > first)
            trainee.model.train()
            remaining = range(skipped, len(steps))
            for done in tqdm(remaining, name, len(steps), initial=skipped, disable=None):
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    checkpoint.save(optimiser)
                    saved = time.monotonic()
                    report(f"{name}: saved at step {done} of {len(steps)}")
                progress = (epoch + (done + 0.5) / len(steps)) / schedule.epochs
                for group in optimiser.param_groups:
                    group["lr"] = group["peak"] * schedule.share_at(progress)
                # Seeded afresh, so that a resumed run drops out the same units.
                torch.manual_seed(hash((schedule.seed, step)))
                _update(trainee, steps[done], optimiser, schedule)
                step = checkpoint.step = step + 1
            trainee.model.eval()
            if phase.name != PRETRAINING:
                yield name
            checkpoint.save(optimiser)
            saved = time.monotonic()


def _groups(trainee: Trainee, schedule: Schedule) -> list[dict[str, Any]]:
    """The argument head starts from nothing, so it learns at its own rate."""
    head: list[torch.Tensor] = []
    rest: list[torch.Tensor] = []
    for name, parameter in trainee.parameters.items():
        (head if name.startswith("heads.arguments.") else rest).append(parameter)
    return [{"params": rest, "peak": schedule.learning_rate}, {"params": head, "peak": _HEAD_RATE}]


def _shuffled(phase: Phase, epoch: int) -> list[_Step]:
    schedule, steps = phase.schedule, []
    random = np.random.default_rng([schedule.seed, epoch])
    for part in phase.parts:
        batcher = Batcher(part.windows)
        if size := schedule.batch_windows:
            order = random.permutation(batcher.useful)
            groups = np.split(order, range(size, len(order), size))
        else:
            groups = batcher.shuffled(schedule.batch_pieces, random)
        steps += [_Step(part, batcher, group) for group in groups]
    return [steps[at] for at in random.permutation(len(steps))]


def _update(
    trainee: Trainee, step: _Step, optimiser: torch.optim.Optimizer, schedule: Schedule
) -> None:
    batch = step.batcher.pack(step.group, trainee.device)
    step.part.loss(trainee.model, batch, schedule.smoothing).backward()
    if schedule.largest_gradient:
        torch.nn.utils.clip_grad_norm_(trainee.parameters.values(), schedule.largest_gradient)
    optimiser.step()
    optimiser.zero_grad()


def _fingerprint(config: PcpConfig, phases: Sequence[Phase]) -> str:
    digest = hashlib.sha256(repr([config, *(phase.schedule for phase in phases)]).encode())
    for phase in phases:
        for part in phase.parts:
            digest.update(part.windows.pieces.tobytes())
    return digest.hexdigest()
