"""What the splitter and the trainer need to know about a language: data, not code."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from miner.errors import MinerError
from miner.text.characters import word_hash

_FOLDER = Path(__file__).parent / "languages"


@dataclass(frozen=True)
class Language:
    """Word lists are lower case and separated by spaces."""

    code: str
    alphabet: str
    capitals: str
    titles: str  # abbreviations that never end a sentence
    number_labels: str  # abbreviations only when a number follows
    abbreviations: str  # end a sentence only before one of the `openers`
    openers: str
    function_words: str
    foreign_words: str  # other languages' function words
    # Connectives that are rarely anything else, by sense. They fill gaps in a small corpus.
    connectives: dict[str, list[str]] = field(default_factory=dict)
    # Connectives that are suffixes: the spellings of each, under a name such as -ArAk.
    suffixes: dict[str, str] = field(default_factory=dict)
    unsuffixed: str = ""  # words that only look as if they had one

    @classmethod
    def load(cls, name: str) -> "Language":
        """A bundled language by its code, or a JSON file of the same shape."""
        path = Path(name) if name.endswith(".json") else _FOLDER / f"{name}.json"
        if not path.is_file():
            codes = ", ".join(sorted(file.stem for file in _FOLDER.glob("*.json")))
            raise MinerError(f"Language {name!r} is unknown. Choose from {codes}, or a JSON file.")
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise MinerError(f"{path} is not a language file: {error}.") from None


@cache
def hashes(words: str) -> np.ndarray:
    """The sorted token hashes of a space-separated word list."""
    return np.unique(np.array([word_hash(word) for word in words.split()], np.uint32))
