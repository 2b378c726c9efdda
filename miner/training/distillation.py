"""Examples that a teacher model labels, with its probabilities in place of gold answers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from miner.detector.forest import sigmoid
from miner.detector.model import Detector
from miner.detector.proposals import Proposals, propose
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings, softmax
from miner.pcp.windows import WindowBuilder
from miner.stages import load_reader
from miner.text.segments import segment
from miner.training.examples import IGNORE, Labelled

_PASSAGES_AT_ONCE = 128


def label_with_teacher(
    passages: list[str],
    detector: Detector,
    teacher: Path,
    student: PcpConfig,
    report: Callable[[str], None],
) -> list[Labelled]:
    """The student must have the teacher's answers and senses."""
    reader, windows = (
        load_reader(teacher, None),
        WindowBuilder(PcpConfig.load(teacher).vocabulary()),
    )
    parts = []
    for first in range(0, len(passages), _PASSAGES_AT_ONCE):
        report(f"The teacher is at passage {first + 1:,} of {len(passages):,}")
        texts = pa.array(passages[first : first + _PASSAGES_AT_ONCE], pa.large_string())
        proposals = propose(detector, segment(texts, detector.language), for_encoder=True)
        if len(proposals.candidates.logit):
            readings = reader(windows(proposals))
            parts.append(as_taught(proposals, readings, student))
    return parts


def as_taught(proposals: Proposals, readings: Readings, student: PcpConfig) -> Labelled:
    """Senses and arguments count only as far as the teacher believes that a relation holds."""
    is_site = proposals.candidates.anchors.entry < 0
    answers, is_connective = softmax(readings.answers), sigmoid(readings.connective)
    holds = np.where(is_site, 1 - answers[:, 0], is_connective)  # the first answer is none
    return Labelled(
        WindowBuilder(student.vocabulary())(proposals),
        answers * is_site[:, None],
        np.where(is_site, IGNORE, is_connective),
        softmax(readings.senses) * (holds * ~is_site)[:, None],
        readings.layouts,
        readings.layout_probabilities * holds[:, None],
    )
