"""The options that decide which relations come out, and the model folders they name."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from miner.errors import MinerError
from miner.senses import NO_RELATION, inventory

BUNDLED = Path(__file__).parent / "models"
DETECTOR_CONFIG = "detector.json"
PCP_CONFIG = "pcp.json"
CHECKPOINT_FILE = "training.checkpoint"
MODEL_FORMAT = 1


@dataclass(frozen=True)
class Settings:
    """`model` is a bundled name or a folder; `detector` is a folder, or None for the bundled."""

    relations: str = "all"
    language: str = "en"
    model: str = "base"
    detector: str | None = None
    min_confidence: float = 0.0

    @property
    def uses_encoder(self) -> bool:
        return self.relations == "all"

    @property
    def is_pair_model(self) -> bool:
        return self.uses_encoder and self._pcp_config()["template"] is not None

    def encoder_bytes(self) -> int:
        """The size of the encoder's weights; 0 if there is none."""
        return self._pcp_config()["encoder"]["weight_bytes"] if self.uses_encoder else 0

    def sense_inventories(self) -> dict[str, str]:
        """The scheme that each model's senses are from, under "detector" and "model"."""
        detector = json.loads((self.detector_folder() / DETECTOR_CONFIG).read_bytes())
        inventories = {"detector": inventory(detector["senses"])}
        if self.uses_encoder:
            inventories["model"] = inventory(sense for *_, sense in self._pcp_config()["answers"])
        return inventories

    def notes(self) -> list[str]:
        """What a user should know of these models before reading their output."""
        if not self.is_pair_model:
            return []
        config = self._pcp_config()
        if shows_connective(config["template"]):
            return ["This model names the senses of written connectives, and finds no others."]
        if all(sense != NO_RELATION for *_, sense in config["answers"]):
            return ['This model has no answer for "no relation", so it labels every site.']
        return []

    def _pcp_config(self) -> dict[str, Any]:
        return json.loads((self.model_folder() / PCP_CONFIG).read_bytes())

    def detector_folder(self) -> Path:
        if self.detector is not None:
            return _model_folder(self.detector, DETECTOR_CONFIG, "miner train detector")
        languages = _bundled(DETECTOR_CONFIG)
        if self.language not in languages:
            raise MinerError(
                f"No detector is bundled for language {self.language!r}. "
                f"Choose from {', '.join(languages)}, or pass --detector DIR."
            )
        return BUNDLED / self.language

    def model_folder(self) -> Path:
        names = _bundled(PCP_CONFIG)
        if self.model in names:
            return BUNDLED / self.model
        return _model_folder(self.model, PCP_CONFIG, "miner train pcp", names)

    def check(self) -> None:
        """Raise MinerError for a bad option or a missing model. Loads and downloads nothing."""
        if self.relations not in ("all", "explicit"):
            raise MinerError(f"relations is {self.relations!r}. Choose 'all' or 'explicit'.")
        if not 0 <= self.min_confidence <= 1:
            raise MinerError(f"The minimum confidence is {self.min_confidence}. Use 0 to 1.")
        if self.detector is not None:
            self._check_language("detector", self.detector_folder() / DETECTOR_CONFIG, "")
        self.detector_folder()
        if self.uses_encoder:
            remedy = ", or use --relations explicit, which needs no PCP model"
            self._check_language("PCP model", self.model_folder() / PCP_CONFIG, remedy)

    def _check_language(self, role: str, path: Path, remedy: str) -> None:
        try:
            config = json.loads(path.read_bytes())
            version, language = config["format_version"], config["language"]
        except (ValueError, KeyError, TypeError):
            raise MinerError(f"{path} is damaged. Copy or train the model again.") from None
        if version != MODEL_FORMAT:
            raise MinerError(
                f"{path} has format {version}, and this release reads {MODEL_FORMAT}. "
                "Upgrade discourse-miner."
            )
        if not any(path.parent.glob("*.safetensors")):
            raise MinerError(f"{path.parent} has no weights. Copy the whole model folder.")
        code = language if isinstance(language, str) else language["code"]
        if code != self.language:
            raise MinerError(
                f"The {role} {path.parent.name!r} is for language {code!r}, not {self.language!r}. "
                f"Pass --language {code} or a {role} for {self.language!r}{remedy}."
            )

    def fingerprints(self) -> dict[str, str]:
        """A content hash for each model in use, under "detector" and "model"."""
        folders = {"detector": self.detector_folder()}
        if self.uses_encoder:
            folders["model"] = self.model_folder()
        return {role: _fingerprint(folder) for role, folder in folders.items()}


def shows_connective(template: str) -> bool:
    return "{connective}" in template


def _bundled(config: str) -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{config}"))


def _model_folder(name: str, config: str, trainer: str, bundled: list[str] | None = None) -> Path:
    folder = Path(name).expanduser()
    if not (folder / config).is_file():
        others = f", or one of: {', '.join(bundled)}" if bundled else ""
        raise MinerError(
            f"No model at {name}: {config} is not there. Pass a folder from `{trainer}`{others}."
        )
    return folder


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in (".json", ".safetensors"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
