"""Open a labelled corpus as its publisher lays it out. docs/corpora.md lists the layouts."""

from pathlib import Path

from miner.errors import MinerError
from miner.training.conllu import read_conllu
from miner.training.corpora.conll16 import read_conll16
from miner.training.corpora.disrpt import read_rels
from miner.training.corpora.pipes import read_pipes
from miner.training.corpora.splits import corpus_files
from miner.training.corpus import Document

_READERS = {".conllu": read_conllu, ".tok": read_conllu, ".rels": read_rels, ".json": read_conll16}


def read_corpus(path: Path, split: str) -> list[Document]:
    """One split (train, dev or test) of a corpus folder; all of a file, or of an unsplit folder."""
    if not path.exists():
        raise MinerError(f"No corpus at {path}. Check the path.")
    files = corpus_files(path) if path.is_dir() else {path: None}
    splits = sorted(set(filter(None, files.values())))
    if splits and split not in splits:
        raise MinerError(f"{path} has no {split} split. Pass --split with: {', '.join(splits)}.")
    chosen = [file for file in files if files[file] == split or not splits]
    documents = [document for file in chosen for document in _read_file(file)]
    if not documents:
        raise MinerError(f"{path} has no documents. Check the path.")
    return documents


def read_dev(path: Path) -> list[Document]:
    """The dev split of a folder, or the `_dev` file beside a `_train` file. Empty if none."""
    if path.is_dir():
        return read_corpus(path, "dev") if "dev" in corpus_files(path).values() else []
    beside = path.with_stem(path.stem.removesuffix("train") + "dev")
    return _read_file(beside) if path.stem.endswith("train") and beside.is_file() else []


def _read_file(path: Path) -> list[Document]:
    documents = _READERS.get(path.suffix.lower(), read_pipes)(path)
    for document in documents:
        if "_" in document.text and not document.text.replace("_", "").strip():
            raise MinerError(
                f"{path}: the text of {document.name} is masked with underscores. Restore it "
                "from your licensed copy with DISRPT's utils/process_underscores.py."
            )
    return documents
