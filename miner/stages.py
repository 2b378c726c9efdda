"""The stages of mining. Each takes a batch and returns a batch; none knows of files or Ray."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.detector.decisions import explicit_relations
from miner.detector.model import Detector
from miner.detector.proposals import Proposals, propose
from miner.errors import MinerError
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import decide
from miner.pcp.pairs import decide_pairs, pairs_to_read, settle
from miner.pcp.prompts import PromptBuilder
from miner.pcp.windows import WindowBuilder, Windows
from miner.rows import Found, to_table
from miner.settings import Settings
from miner.text.screening import in_other_language
from miner.text.segments import Segments, segment
from miner.text.tokens import count_words

if TYPE_CHECKING:
    from miner.pcp.reader import Reader

MAX_DOCUMENT_BYTES = 16 << 20  # five times War and Peace


@dataclass(frozen=True)
class Mined:
    relations: pa.Table  # `document`, an index into the texts, then schema.RELATION_FIELDS
    words: np.ndarray  # per text
    skipped: pa.StringArray  # per text: null, or empty, too_long or other_language


@dataclass(frozen=True)
class Proposed:
    """What the trees made of a batch."""

    proposals: Proposals
    windows: Windows | None  # the encoder's input, if there is an encoder
    words: np.ndarray
    skipped: pa.StringArray

    def mined(self, found: list[Found], settings: Settings) -> Mined:
        segments, is_coordinator = self.proposals.segments, self.proposals.is_coordinator
        table = to_table(segments, is_coordinator, found, settings.min_confidence)
        return Mined(table, self.words, self.skipped)


class TreeStage:
    """Texts to candidate relations and the encoder's input, on one core."""

    def __init__(self, settings: Settings) -> None:
        self.detector = Detector.load(settings.detector_folder())
        self._propose = _proposer(self.detector, settings)

    def __call__(self, texts: pa.LargeStringArray) -> Proposed:
        """Texts are valid UTF-8 or null. What is found in one does not depend on the others."""
        segments, words, skipped = self._read(texts)
        return Proposed(*self._propose(segments), words, skipped)

    def _read(self, texts: pa.LargeStringArray) -> tuple[Segments, np.ndarray, pa.StringArray]:
        """The texts that are to be mined, with the others blanked; word counts; skip reasons."""
        language = self.detector.language
        texts = texts.fill_null("")
        too_long = pc.binary_length(texts).to_numpy() > MAX_DOCUMENT_BYTES
        if too_long.any():
            texts = pc.if_else(too_long, "", texts)
        segments = segment(texts, language)
        words = count_words(segments.tokens)
        foreign = in_other_language(segments.tokens, language)
        if foreign.any():
            segments = segment(pc.if_else(foreign, "", texts), language)
        reason = np.select([too_long, foreign, words == 0], [1, 2, 3])
        return segments, words, pa.array([None, "too_long", "other_language", "empty"]).take(reason)


def _proposer(
    detector: Detector, settings: Settings
) -> Callable[[Segments], tuple[Proposals, Windows | None]]:
    """How the trees prepare text for this kind of model."""
    if not settings.uses_encoder:
        return lambda segments: (propose(detector, segments, for_encoder=False), None)
    config = PcpConfig.load(settings.model_folder())
    if config.template:
        prompts = PromptBuilder(config.template, config.vocabulary())

        def for_pairs(segments: Segments) -> tuple[Proposals, Windows]:
            proposals = settle(detector, segments, config)
            return proposals, prompts(pairs_to_read(proposals, config))

        return for_pairs
    windows = WindowBuilder(config.vocabulary())

    def for_running_text(segments: Segments) -> tuple[Proposals, Windows]:
        proposals = propose(detector, segments, for_encoder=True)
        return proposals, windows(proposals)

    return for_running_text


def finish_explicit(proposed: Proposed, settings: Settings) -> Mined:
    """The trees' relations as they stand."""
    proposals = proposed.proposals
    found = explicit_relations(
        proposals.candidates, proposals.sense_probabilities, proposals.senses
    )
    return proposed.mined([found], settings)


class EncoderStage:
    """Candidate relations to final ones. Batches are formed within each call."""

    def __init__(self, settings: Settings, device: str | None = None, threads: int = 0) -> None:
        """By default it uses a GPU if there is one, and torch's own number of threads."""
        import torch

        if threads:
            torch.set_num_threads(threads)
        self._settings = settings
        self._config = PcpConfig.load(settings.model_folder())
        self._decide = decide_pairs if self._config.template else decide
        self.reader = load_reader(settings.model_folder(), device)

    def __call__(self, proposed: Proposed) -> Mined:
        if proposed.windows is None or not len(proposed.windows.reads):
            return finish_explicit(proposed, self._settings)
        found = self._decide(proposed.proposals, self.reader(proposed.windows), self._config)
        return proposed.mined(found, self._settings)


def load_reader(folder: Path, device: str | None, exact: bool = False) -> "Reader":
    import torch

    from miner.pcp.reader import Reader

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        raise MinerError(f"torch sees no device {device!r}. Use 'cpu', or a CUDA build and GPU.")
    return Reader.load(folder, device, exact)


def fetch_encoder(settings: Settings) -> Path:
    """The encoder's folder on this machine, downloaded if need be."""
    return PcpConfig.load(settings.model_folder()).encoder.folder()
