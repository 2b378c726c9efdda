"""What a PCP model folder says about itself."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from miner.pcp.answers import Answer
from miner.pcp.hub import Source, Vocabulary
from miner.settings import MODEL_FORMAT, PCP_CONFIG, shows_connective


@dataclass(frozen=True)
class Calibration:
    """How the trees' and the encoder's logits are mixed. Fitted on a dev set."""

    connective: tuple[float, ...] = (0.5, 0.5, 0.0)  # trees, encoder, bias
    sense: tuple[float, ...] = (0.5, 0.5)  # trees, encoder
    arguments: tuple[float, ...] = (1.0, 0.0)  # encoder, bias
    boundary: tuple[float, ...] = (1.0, 0.0, 0.0)  # encoder, then trees and bias against none
    inner: tuple[float, ...] = (1.0, 0.0, 0.0)  # the same inside a sentence


@dataclass(frozen=True)
class PcpConfig:
    encoder: Source
    language: str
    full_layers: int  # the layers above these update only the tokens that are read
    answers: list[Answer]
    explicit_senses: list[str]
    calibration: Calibration = field(default_factory=Calibration)
    template: str | None = None  # a pair model's prompt; the others read running text

    @property
    def labels_explicit(self) -> bool:
        """Whether this is a pair model for written connectives."""
        return shows_connective(self.template or "")

    def save(self, folder: Path) -> None:
        config = {"format_version": MODEL_FORMAT, **asdict(self)}
        config["encoder"] = self.encoder._asdict()
        (folder / PCP_CONFIG).write_text(json.dumps(config, indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "PcpConfig":
        config = json.loads((folder / PCP_CONFIG).read_bytes())
        del config["format_version"]
        config["encoder"] = Source(**config["encoder"])
        config["answers"] = [Answer(*answer) for answer in config["answers"]]
        config["calibration"] = Calibration(**config["calibration"])
        return cls(**config)

    def answer_pieces(self) -> list[int]:
        vocabulary = self.vocabulary()
        return [vocabulary.answer_piece(answer.word) for answer in self.answers]

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.encoder.folder())
