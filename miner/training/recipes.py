"""From a corpus on disk to a model folder with its card."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from miner.annotator import Annotator
from miner.detector.model import Detector
from miner.errors import MinerError
from miner.pcp.answers import MINING_ANSWERS
from miner.pcp.config import PcpConfig, encoder_folder
from miner.settings import Settings
from miner.text.language import Language
from miner.training import cards, importance, paper
from miner.training.cloze import read_cloze
from miner.training.connective_scores import score_connectives
from miner.training.corpus import Document
from miner.training.detector import train_detector
from miner.training.examples import build_examples
from miner.training.presets import Experiment, Parameters
from miner.training.readers import read_corpus, read_dev
from miner.training.rules.labelling import label_treebank
from miner.training.rules.rulebook import Rulebook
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
    split: str = "train"
    rules: Path | None = None  # if given, they label the treebanks with relations

    def read(self) -> tuple[list[Document], list[Document], list[Document]]:
        """The training split, the dev split (empty if there is no other) and the treebanks."""
        if self.output.exists() and any(self.output.iterdir()) and not self.overwrite:
            raise MinerError(f"{self.output} is not empty. Choose another, or pass --overwrite.")
        if self.credits is not None and not self.credits.is_file():
            raise MinerError(f"No credits file at {self.credits}. Check the path.")
        train = list(map(_without_senseless, read_corpus(self.corpus, self.split)))
        dev = read_dev(self.corpus) if self.split == "train" else []
        if self.rules is None:
            treebanks = [item for path in self.treebanks for item in read_corpus(path, "train")]
            return train, dev, treebanks
        book, language = Rulebook.load(self.rules), Language.load(self.language)
        train += [item for path in self.treebanks for item in label_treebank(path, book, language)]
        return train, dev, []

    def read_for_trees(self) -> tuple[list[Document], list[Document], list[Document]]:
        """As `read`, for the recipes that learn word classes, senses and arguments."""
        train, dev, treebanks = self.read()
        if not any(relation.connective_spans for item in train for relation in item.relations):
            raise MinerError(
                f"{self.corpus} has no explicit relations with senses and arguments. "
                "Pass the corpus's folder, or train a detector with --recipe paper."
            )
        if not any(word.word_class >= 0 for item in train + treebanks for word in item.words):
            raise MinerError(f"{self.corpus} has no parts of speech. Add --treebank FILE.conllu.")
        return train, dev, treebanks

    def data_note(self, train: list[Document]) -> str:
        names = ", ".join(f"`{path.resolve().name}`" for path in [self.corpus, *self.treebanks])
        words = sum(len(document.text.split()) for document in train)
        note = f"Trained on {names}: {len(train)} documents with relations, {words:,} words."
        if self.rules is not None:
            note += f" The treebanks' relations are rule-labelled, by `{self.rules.name}`."
        return f"{note}\n\n{self.credits.read_text('utf-8')}" if self.credits else note


def _without_senseless(document: Document) -> Document:
    """Annotators sometimes leave a sense open, and such a relation can teach none."""
    return replace(document, relations=[item for item in document.relations if item.senses])


def build_detector(job: Job, report: Callable[[str], None]) -> None:
    train, dev, treebanks = job.read_for_trees()
    report(f"Training on {len(train)} documents")
    language = Language.load(job.language)
    train_detector(train, treebanks, language).save(job.output)
    scores = {}
    if dev:
        scores = evaluate(Annotator("explicit", language.code, detector=job.output), dev)
        report(format_scores(scores))
    cards.write_detector_card(job.output, language.code, job.data_note(train), scores)


def build_paper_detector(
    job: Job, base_folder: str | None, experiment: Experiment, report: Callable[[str], None]
) -> None:
    grid = experiment.grid()
    base = _load_detector(job, base_folder)
    if base.labeller is not None:
        raise MinerError(f"{base_folder} is from the paper recipe. Pass the detector it builds on.")
    train, dev, _ = job.read()
    tokens = paper.label_tokens(train, base)
    report(tokens.distribution())
    parameters = Parameters(**{name: values[0] for name, values in grid.items()})
    if experiment.search:
        report(f"Searching {prod(map(len, grid.values()))} settings, over 3 folds of documents")
        results = {}
        for parameters, f1 in paper.search(tokens, grid, experiment.weighted):
            report(f"F1 {f1:5.1f}  {parameters}")
            results[parameters] = f1
        parameters = max(results, key=results.__getitem__)
    settings = f"{'weighted' if experiment.weighted else 'unweighted'} loss, {parameters}"
    report(f"Training on {len(train)} documents: {settings}")
    labeller = paper.fit_labeller(tokens, parameters, experiment.weighted)
    detector = paper.with_labeller(base, labeller)
    detector.save(job.output)

    shares = importance.feature_importance(labeller)
    importance.write_plot(shares, job.output)
    table = importance.importance_table(shares)
    report(table)
    scores = score_connectives(detector, dev)[0].scores() if dev else {}
    if scores:
        report(f"On the dev split:\n{format_scores(scores)}")
    about = (
        f"Settings: {settings}.\n\n## Feature importance\n\n{table}\n\n"
        f"![Feature importance]({importance.PLOT_FILE})"
    )
    cards.write_paper_card(job.output, base.language.code, about, job.data_note(train), scores)


def _load_detector(job: Job, folder: str | None) -> Detector:
    settings = Settings("explicit", Language.load(job.language).code, detector=folder)
    settings.check()
    return Detector.load(settings.detector_folder())


def build_pcp(
    job: Job,
    detector_folder: str | None,
    encoder: str,
    full_layers: int,
    cloze_files: list[Path],
    schedule: "Schedule",
    report: Callable[[str], None],
) -> None:
    from miner.training.pcp import train_pcp

    train, dev, treebanks = job.read_for_trees()
    if not dev:
        raise MinerError(f"{job.corpus} has no dev split, which calibration needs. Pass a folder.")
    detector = _load_detector(job, detector_folder)
    is_local = Path(encoder).is_dir()
    config = PcpConfig(
        str(Path(encoder).resolve()) if is_local else encoder,
        None if is_local else encoder_folder(encoder, None).name,  # the commit in the hub's cache
        detector.language.code,
        full_layers,
        MINING_ANSWERS,
        detector.senses,
    )
    pretraining = [read_cloze(path, config, detector.language) for path in cloze_files]
    # The trees are too sure of text that they were trained on, so each part of it is
    # proposed by trees that did not see it.
    examples = []
    for fold in range(_PROPOSAL_FOLDS):
        report(f"Proposing sites: part {fold + 1} of {_PROPOSAL_FOLDS}")
        others = [item for at, item in enumerate(train) if at % _PROPOSAL_FOLDS != fold]
        unseeing = train_detector(others, treebanks, detector.language)
        examples.append(build_examples(train[fold::_PROPOSAL_FOLDS], unseeing, config))
    dev_examples = build_examples(dev, detector, config)
    scores = train_pcp(
        examples, dev_examples, dev, config, schedule, job.output, report, pretraining
    )
    report(format_scores(scores))
    data = job.data_note(train)
    if pairs := sum(len(part.answer) for part in pretraining):
        data += f"\n\nPre-trained on {pairs:,} mined, model-labelled pairs."
    cards.write_pcp_card(job.output, config, repr(schedule), data, scores)
