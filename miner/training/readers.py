"""Open a labelled corpus as its publisher lays it out."""

from pathlib import Path

from miner.errors import MinerError
from miner.training.conllu import read_conllu
from miner.training.corpus import Document


def read_corpus(path: Path, split: str) -> list[Document]:
    """One split (train, dev or test) of a corpus folder, or all of a single file."""
    if path.is_file():
        return read_conllu(path)
    if (path / "splits.md").is_file():
        return _read_gum(path, split)
    raise MinerError(
        f"No corpus at {path}. Pass a .conllu file, or a GUM folder with splits.md and dep/."
    )


def _read_gum(folder: Path, split: str) -> list[Document]:
    documents = []
    section = ""
    for line in (folder / "splits.md").read_text("utf-8-sig").splitlines():
        marker, _, name = line.strip().partition(" ")
        if marker == "##":
            section = name
        # GUM ships its Reddit documents with the text masked.
        elif marker == "*" and section == split and "_reddit_" not in name:
            file = folder / "dep" / f"{name}.conllu"
            if not file.is_file():
                raise MinerError(f"{file} is missing, though splits.md lists it.")
            documents += read_conllu(file)
    return documents
