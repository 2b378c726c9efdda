"""From scored candidates to the explicit relations that are written."""

import numpy as np
import pyarrow as pa

from miner.detector.forest import sigmoid
from miner.detector.model import Candidates
from miner.rows import EXPLICIT, Found
from miner.senses import at_level


def choose_senses(probabilities: np.ndarray, senses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Per row, the likeliest column within the likeliest level-2 sense, and that sense's mass."""
    level_two = np.array([at_level(sense, 2) for sense in senses])
    mass = np.zeros_like(probabilities)
    for name in np.unique(level_two):
        members = level_two == name
        mass[:, members] = probabilities[:, members].sum(1, keepdims=True)
    highest = mass.max(1, keepdims=True)
    return np.where(mass == highest, probabilities, -1).argmax(1), highest[:, 0].clip(0, 1)


def explicit_relations(
    connectives: Candidates, sense_probabilities: np.ndarray, senses: list[str]
) -> Found:
    sense, sense_right = choose_senses(sense_probabilities, senses)
    return Found(
        np.full(len(sense), EXPLICIT),
        connectives.anchors,
        connectives.ranges,
        pa.array(senses).take(sense),
        None,
        sigmoid(connectives.logit) * sense_right,
        connectives.argument_probability,
    )
