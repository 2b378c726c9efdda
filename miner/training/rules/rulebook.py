"""The rules, as a JSON file gives them. docs/languages.md describes the file."""

import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from miner.detector.word_classes import NAMES
from miner.errors import MinerError
from miner.senses import PDTB3
from miner.text.characters import word_hash
from miner.training.corpora.files import read_text
from miner.training.rules.roles import BY_ROLE


@dataclass(frozen=True)
class Rule:
    """One connective in one use."""

    keys: tuple[int, ...]  # its words, as the lexicon knows them
    role: str
    sense: str
    after: re.Pattern[str]  # how the token before it must end
    unless_before: re.Pattern[str]  # how the token after it must not end


@dataclass(frozen=True)
class Rulebook:
    rules: dict[int, list[Rule]]  # by first word: the longest first, then in the file's order
    verb_forms: dict[str, re.Pattern[str]]  # endings, by the word class of a predicate with one

    @classmethod
    def load(cls, path: Path) -> "Rulebook":
        try:
            book = json.loads(unicodedata.normalize("NFC", read_text(path)))
            listed = [rule for entry in book["rules"] for rule in _rules(**entry)]
            verb_forms = {
                _one_of(NAMES, name): _ending(pattern)
                for name, pattern in book.get("verb_forms", {}).items()
            }
        except (ValueError, re.error) as error:
            raise MinerError(f"{path} is not a file of rules: {error}.") from None
        except (KeyError, TypeError, AttributeError):
            raise MinerError(
                f"{path} is not a file of rules. It needs a list `rules`, each with role, sense, "
                "connectives and at most after and unless_before; `verb_forms` is an object."
            ) from None
        rules: dict[int, list[Rule]] = {}
        for rule in sorted(listed, key=lambda rule: -len(rule.keys)):
            rules.setdefault(rule.keys[0], []).append(rule)
        return cls(rules, verb_forms)


def _rules(
    role: str, sense: str, connectives: list[str], after: str = "", unless_before: str = "(?!)"
) -> list[Rule]:
    if not isinstance(connectives, list):
        raise ValueError(f"{connectives!r} is not a list of connectives")
    use = (
        _one_of(tuple(BY_ROLE), role),
        _one_of(PDTB3, sense),
        _ending(after),
        _ending(unless_before),
    )
    return [Rule(_keys(words), *use) for words in connectives]


def _keys(connective: str) -> tuple[int, ...]:
    """A word with a capital would never match. Only a suffix's name, such as -ArAk, has any."""
    words = connective.split()
    if not words or any(word != word.lower() and word[0] != "-" for word in words):
        raise ValueError(f"{connective!r} is not a connective in lower case")
    return tuple(map(word_hash, words))


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?:{pattern})$")


def _one_of(choices: tuple[str, ...], name: str) -> str:
    if name not in choices:
        raise ValueError(f"{name!r} is none of {', '.join(choices)}")
    return name
