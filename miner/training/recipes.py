"""From a corpus on disk to a model folder with its card."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from miner.annotator import Annotator
from miner.detector.model import Detector
from miner.errors import MinerError
from miner.pcp.answers import MINING_ANSWERS
from miner.pcp.config import PcpConfig, encoder_folder
from miner.settings import Settings
from miner.text.language import Language
from miner.training import cards
from miner.training.corpus import Document
from miner.training.detector import train_detector
from miner.training.examples import build_examples
from miner.training.readers import read_corpus
from miner.training.scoring import evaluate, format_scores

if TYPE_CHECKING:
    from miner.training.pcp import Schedule

_PROPOSAL_FOLDS = 4


@dataclass(frozen=True)
class Job:
    corpus: Path
    treebanks: list[Path]
    language: str
    output: Path
    credits: Path | None
    overwrite: bool

    def read(self) -> tuple[list[Document], list[Document], list[Document]]:
        """The train split, the dev split (empty for a single file) and the treebanks."""
        if self.output.exists() and any(self.output.iterdir()) and not self.overwrite:
            raise MinerError(f"{self.output} is not empty. Choose another, or pass --overwrite.")
        if self.credits is not None and not self.credits.is_file():
            raise MinerError(f"No credits file at {self.credits}. Check the path.")
        dev = read_corpus(self.corpus, "dev") if self.corpus.is_dir() else []
        treebanks = [item for path in self.treebanks for item in read_corpus(path, "train")]
        return read_corpus(self.corpus, "train"), dev, treebanks

    def data_note(self, train: list[Document]) -> str:
        names = ", ".join(f"`{path.resolve().name}`" for path in [self.corpus, *self.treebanks])
        words = sum(len(document.text.split()) for document in train)
        note = f"Trained on {names}: {len(train)} documents with relations, {words:,} words."
        return f"{note}\n\n{self.credits.read_text('utf-8')}" if self.credits else note


def build_detector(job: Job, report: Callable[[str], None]) -> None:
    train, dev, treebanks = job.read()
    report(f"Training on {len(train)} documents")
    language = Language.load(job.language)
    train_detector(train, treebanks, language).save(job.output)
    scores = {}
    if dev:
        scores = evaluate(Annotator("explicit", language.code, detector=job.output), dev)
        report(format_scores(scores))
    cards.write_detector_card(job.output, language.code, job.data_note(train), scores)


def build_pcp(
    job: Job,
    detector_folder: str | None,
    encoder: str,
    full_layers: int,
    schedule: "Schedule",
    report: Callable[[str], None],
) -> None:
    from miner.training.pcp import train_pcp

    train, dev, treebanks = job.read()
    if not dev:
        raise MinerError(f"{job.corpus} has no dev split, which calibration needs. Pass a folder.")
    code = Language.load(job.language).code
    detector = Detector.load(Settings(language=code, detector=detector_folder).detector_folder())
    is_local = Path(encoder).is_dir()
    config = PcpConfig(
        str(Path(encoder).resolve()) if is_local else encoder,
        None if is_local else encoder_folder(encoder, None).name,  # the commit in the hub's cache
        code,
        full_layers,
        MINING_ANSWERS,
        detector.senses,
    )
    # The trees are too sure of text that they were trained on, so each part of it is
    # proposed by trees that did not see it.
    examples = []
    for fold in range(_PROPOSAL_FOLDS):
        report(f"Proposing sites: part {fold + 1} of {_PROPOSAL_FOLDS}")
        others = [item for at, item in enumerate(train) if at % _PROPOSAL_FOLDS != fold]
        unseeing = train_detector(others, treebanks, detector.language)
        examples.append(build_examples(train[fold::_PROPOSAL_FOLDS], unseeing, config))
    dev_examples = build_examples(dev, detector, config)
    scores = train_pcp(examples, dev_examples, dev, config, schedule, job.output, report)
    report(format_scores(scores))
    cards.write_pcp_card(job.output, config, repr(schedule), job.data_note(train), scores)
