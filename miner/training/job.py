"""What every training command is given: the data to read, and the folder to write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from miner.detector.model import Detector
from miner.errors import MinerError
from miner.settings import CHECKPOINT_FILE, Settings
from miner.text.language import Language
from miner.training.corpus import Document
from miner.training.passages import sample_passages
from miner.training.readers import read_corpus, read_dev
from miner.training.rules.labelling import label_treebank
from miner.training.rules.rulebook import Rulebook


@dataclass(frozen=True)
class Job:
    corpus: Path
    treebanks: list[Path]
    language: str
    output: Path
    credits: Sequence[Path]
    overwrite: bool
    split: str = "train"
    rules: Path | None = None  # if given, they label the treebanks with relations
    unlabelled: Sequence[Path] = ()  # Parquet files of text, for a teacher to label
    unlabelled_words: int = 0

    @property
    def language_code(self) -> str:
        return Language.load(self.language).code

    def read(self) -> tuple[list[Document], list[Document], list[Document]]:
        """The training split, the dev split (empty if there is no other) and the treebanks."""
        if self.overwrite:
            self.finish()
        elif self.output.exists() and any(self.output.iterdir()) and not self._checkpoints():
            raise MinerError(f"{self.output} is not empty. Choose another, or pass --overwrite.")
        for path in self.credits:
            if not path.is_file():
                raise MinerError(f"No credits file at {path}. Check the path.")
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

    def require(self, dev: list[Document]) -> None:
        if not dev:
            raise MinerError(
                f"{self.corpus} has no dev split, which chooses the best epoch. Pass a folder."
            )

    def load_detector(self, folder: str | None) -> Detector:
        settings = Settings("explicit", self.language_code, detector=folder)
        settings.check()
        return Detector.load(settings.detector_folder())

    def passages(self) -> list[str]:
        language = Language.load(self.language)
        return sample_passages(self.unlabelled, self.unlabelled_words, language, seed=0)

    def finish(self) -> None:
        """Remove what would let the run resume."""
        for path in self._checkpoints():
            path.unlink()

    def _checkpoints(self) -> list[Path]:
        patterns = CHECKPOINT_FILE, f"template-*/{CHECKPOINT_FILE}"
        return [path for pattern in patterns for path in self.output.glob(pattern)]

    def unlabelled_note(self, passages: list[str], teacher: str) -> str:
        names = ", ".join(f"`{path.name}`" for path in self.unlabelled)
        words = sum(len(passage.split()) for passage in passages)
        return f"Also trained on {words:,} words of {names}, model-labelled by `{teacher}`."

    def data_note(self, train: list[Document]) -> str:
        names = ", ".join(f"`{path.resolve().name}`" for path in [self.corpus, *self.treebanks])
        words = sum(len(document.text.split()) for document in train)
        note = f"Trained on {names}: {len(train)} documents with relations, {words:,} words."
        if self.rules is not None:
            note += f" The treebanks' relations are rule-labelled, by `{self.rules.name}`."
        return "\n\n".join([note, *(path.read_text("utf-8-sig").strip() for path in self.credits)])


def _without_senseless(document: Document) -> Document:
    """Annotators sometimes leave a sense open, and such a relation can teach none."""
    return replace(document, relations=[item for item in document.relations if item.senses])
