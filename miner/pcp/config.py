"""What a PCP model folder says about itself, and where its encoder comes from."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from miner.errors import MinerError
from miner.pcp.answers import Answer
from miner.settings import MODEL_FORMAT, PCP_CONFIG

_ENCODER_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


@dataclass(frozen=True)
class Calibration:
    """How the trees' and the encoder's logits are mixed. Fitted on a dev set."""

    connective: tuple[float, ...] = (0.5, 0.5, 0.0)  # trees, encoder, bias
    sense: tuple[float, ...] = (0.5, 0.5)  # trees, encoder
    arguments: tuple[float, ...] = (1.0, 1.0, 0.0)  # trees, encoder, bias
    boundary: tuple[float, ...] = (1.0, 0.0, 0.0)  # encoder, then trees and bias against none
    inner: tuple[float, ...] = (1.0, 0.0, 0.0)  # the same inside a sentence


@dataclass(frozen=True)
class PcpConfig:
    encoder: str  # a hub name or a folder
    revision: str | None
    language: str
    full_layers: int  # the layers above these update only the tokens that are read
    answers: list[Answer]
    explicit_senses: list[str]
    calibration: Calibration = field(default_factory=Calibration)

    def save(self, folder: Path) -> None:
        config = {"format_version": MODEL_FORMAT, **asdict(self)}
        (folder / PCP_CONFIG).write_text(json.dumps(config, indent=1) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "PcpConfig":
        config = json.loads((folder / PCP_CONFIG).read_bytes())
        del config["format_version"]
        config["answers"] = [Answer(*answer) for answer in config["answers"]]
        config["calibration"] = Calibration(**config["calibration"])
        return cls(**config)

    def encoder_folder(self) -> Path:
        return encoder_folder(self.encoder, self.revision)


def encoder_folder(name: str, revision: str | None) -> Path:
    """A local folder as it is; a hub model from this machine's cache, downloaded if need be."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import hf_hub_download

    try:
        # With a commit as the revision, cached files are found without the network.
        paths = [hf_hub_download(name, file, revision=revision) for file in _ENCODER_FILES]
    except Exception as error:
        raise MinerError(
            f"Cannot get the encoder {name} ({type(error).__name__}). Check the network, point "
            "HF_HOME at a cache that holds it, or use --relations explicit."
        ) from error
    return Path(paths[0]).parent
