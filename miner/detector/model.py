"""The detector: raw text in, candidate relations out."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from safetensors.numpy import load_file, save

from miner.detector.arguments import ArgumentModel
from miner.detector.features import (
    connective_features,
    is_doubtful,
    sense_features,
    site_anchors,
    site_features,
)
from miner.detector.forest import Forest, sigmoid
from miner.detector.lexicon import Anchors, Lexicon
from miner.detector.linear import Linear
from miner.detector.paper import Labeller
from miner.detector.tagging import Clauses, Tagger
from miner.settings import DETECTOR_CONFIG, MODEL_FORMAT
from miner.text.language import Language

_WEIGHTS = "detector.safetensors"


class Candidates(NamedTuple):
    """Anchors with the trees' view of them. Each has two arguments."""

    anchors: Anchors
    logit: np.ndarray  # that a relation holds here
    ranges: np.ndarray  # as ArgumentModel.choose returns them
    argument_probability: np.ndarray

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(
            self.anchors.take(rows),
            self.logit[rows],
            self.ranges[rows],
            self.argument_probability[rows],
        )

    def followed_by(self, other: "Candidates") -> "Candidates":
        columns = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Candidates(self.anchors.followed_by(other.anchors), *columns)


class Weights(NamedTuple):
    tagger: Tagger
    lexicon: Lexicon
    link_words: Linear  # does this word link two clauses, by the treebanks' syntax
    connective_words: Linear
    sense_words: Linear
    connectives: Forest
    senses: Forest
    sites: Forest
    arguments: ArgumentModel


@dataclass(frozen=True)
class Detector:
    language: Language
    senses: list[str]
    threshold: float  # the logit from which a candidate counts as a connective
    weights: Weights
    labeller: Labeller | None = None  # the paper's trees, if they find the connectives

    def score_connectives(self, clauses: Clauses) -> tuple[Anchors, np.ndarray]:
        """Possible connectives, and the logit that each is used as one."""
        if self.labeller is not None:
            return self.labeller.score_connectives(clauses.tagged, self.weights.lexicon)
        weights, context = self.weights, clauses.tagged.context
        anchors = weights.lexicon.match(clauses.tagged.segments)
        lexical = weights.connective_words.logits(context, anchors.start)
        doubtful = is_doubtful(weights.lexicon.occurrences[anchors.entry], lexical)
        anchors = anchors.take(doubtful)
        features = connective_features(
            clauses,
            anchors,
            weights.lexicon.evidence(anchors),
            weights.link_words.logits(context, anchors.start),
            lexical[doubtful],
        )
        return anchors, weights.connectives.logits(features)

    def score_sites(self, clauses: Clauses) -> tuple[Anchors, np.ndarray]:
        """Clause boundaries inside sentences, and the logit of an implicit relation there."""
        anchors = site_anchors(clauses)
        link = self.weights.link_words.logits(clauses.tagged.context, anchors.start)
        return anchors, self.weights.sites.logits(site_features(clauses, anchors, link))

    def sense_probabilities(self, clauses: Clauses, anchors: Anchors) -> np.ndarray:
        """[connectives, senses]; each row sums to 1."""
        weights = self.weights
        lexical = weights.sense_words.logits(clauses.tagged.context, anchors.start)
        anchor, sense, features = sense_features(
            clauses, anchors, weights.lexicon.evidence(anchors), lexical
        )
        table = np.zeros((len(anchors.start), len(self.senses)), np.float32)
        table[anchor, sense] = sigmoid(weights.senses.logits(features))
        return table / table.sum(1, keepdims=True)

    def with_arguments(self, clauses: Clauses, anchors: Anchors, logits: np.ndarray) -> Candidates:
        """Anchors with no possible arguments, such as a text's opening `But`, are dropped."""
        kind = self.weights.lexicon.kind_of(anchors)
        ranges, probability = self.weights.arguments.choose(clauses, anchors, kind)
        return Candidates(anchors, logits, ranges, probability).take(probability > 0)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _WEIGHTS).write_bytes(save(_flatten(self.weights, "")))
        config = {
            "format_version": MODEL_FORMAT,
            "language": asdict(self.language),
            "senses": self.senses,
            "threshold": self.threshold,
        }
        if self.labeller is not None:
            self.labeller.save(folder)
            config["recipe"] = "paper"
        (folder / DETECTOR_CONFIG).write_text(json.dumps(config, indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "Detector":
        config = json.loads((folder / DETECTOR_CONFIG).read_bytes())
        weights = _unflatten(Weights, load_file(folder / _WEIGHTS), "")
        labeller = Labeller.load(folder) if config.get("recipe") == "paper" else None
        language = Language(**config["language"])
        return cls(language, config["senses"], config["threshold"], weights, labeller)


def _flatten(part: Any, prefix: str) -> dict[str, np.ndarray]:
    if isinstance(part, np.ndarray):
        return {prefix[1:]: np.ascontiguousarray(part)}
    tensors: dict[str, np.ndarray] = {}
    for name, value in part._asdict().items():
        tensors |= _flatten(value, f"{prefix}.{name}")
    return tensors


def _unflatten(kind: Any, tensors: dict[str, np.ndarray], prefix: str) -> Any:
    if kind is np.ndarray:
        return tensors[prefix[1:]]
    fields = get_type_hints(kind).items()
    return kind(*(_unflatten(field, tensors, f"{prefix}.{name}") for name, field in fields))
