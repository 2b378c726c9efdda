"""Find a corpus folder's files, and the split that each belongs to."""

import re
from pathlib import Path

from miner.errors import MinerError
from miner.training.corpora.conll16 import RELATIONS_FILE
from miner.training.corpora.disrpt import TOKEN_SUFFIXES
from miner.training.corpora.files import read_text
from miner.training.corpora.pipes import pipe_files

# Ji and Eisenstein (2015), by section of the Wall Street Journal.
_SECTIONS = {"dev": range(2), "train": range(2, 21), "test": range(21, 23)}
_TED_DEV_TALKS = ("1927", "1971")  # as in DISRPT
_SPLIT_IN_NAME = re.compile(r"(?:^|[._-])(train|dev|validation|blind|test)(?:[._-]test)?$")


def corpus_files(folder: Path) -> dict[Path, str | None]:
    """Each file's split; None where the corpus gives it none."""
    if (folder / "splits.md").is_file():
        return {folder / "dep" / f"{name}.conllu": split for name, split in _gum(folder).items()}
    if (folder / RELATIONS_FILE).is_file():
        return {folder / RELATIONS_FILE: None}
    if parts := sorted(folder.glob(f"*/{RELATIONS_FILE}")):
        return {file: _split_in_name(file.parent.name) for file in parts}
    if pipes := pipe_files(folder):
        return _pipe_splits(folder, pipes)
    # DISRPT gives each split in three forms. The first of them that is there holds the most.
    for suffix in (".rels", *TOKEN_SUFFIXES):
        if found := sorted(folder.glob(f"[!.]*{suffix}")):
            return {file: _split_in_name(file.stem) for file in found}
    raise MinerError(
        f"No corpus in {folder}. Pass the folder of one DISRPT corpus, of GUM, of PDTB, "
        "of one TED-MDB language, or of CoNLL-2016."
    )


def _split_in_name(name: str) -> str | None:
    match = _SPLIT_IN_NAME.search(name)
    return match and match[1].replace("validation", "dev")


def _gum(folder: Path) -> dict[str, str]:
    """Each document's split. GUM ships its Reddit documents masked, so they are left out."""
    splits = {}
    section = ""
    for line in read_text(folder / "splits.md").splitlines():
        marker, _, name = line.strip().partition(" ")
        if marker == "##":
            section = name
        elif marker == "*" and "_reddit_" not in name:
            splits[name] = section
    return splits


def _pipe_splits(folder: Path, files: list[Path]) -> dict[Path, str | None]:
    for above in folder.resolve().parents:
        if (above / "splits.md").is_file() and (splits := _gum(above)):
            return {file: splits[file.name] for file in files if file.name in splits}
    return {file: _split_of_text(file.name) for file in files}


def _split_of_text(name: str) -> str | None:
    if talk := re.match(r"talk_(\d+)", name):
        return "dev" if talk[1] in _TED_DEV_TALKS else "test"
    if article := re.match(r"wsj_(\d\d)", name):
        section = int(article[1])
        return next((split for split in _SECTIONS if section in _SECTIONS[split]), "unused")
    return None
