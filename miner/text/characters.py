"""Character tables for the scanner. They cover the Basic Multilingual Plane."""

import unicodedata
from functools import cache

import numpy as np

SPACE, NEWLINE, PARAGRAPH, EMPHASIS, INVISIBLE, MARK, SYMBOL, DIGIT, LOWER, UPPER = range(10)
FOREIGN = 16  # added to a letter's class when the language's alphabet lacks it

_BY_CATEGORY = {"Cc": INVISIBLE, "Cf": INVISIBLE, "Lu": UPPER, "Lt": UPPER, "Nd": DIGIT}
_BY_MAJOR_CATEGORY = {"L": LOWER, "M": MARK}
_LOOK_ALIKES = {"'": "‘’ʼ`´", '"': "“”„«»", "-": "‐‑", "—": "―"}
_FNV_OFFSET, FNV_PRIME = 0x811C9DC5, 0x01000193


@cache
def tables(alphabet: str, capitals: str) -> tuple[np.ndarray, np.ndarray]:
    """Each code point's class, and its folded form: lower case, with plain quotes.

    `capitals` holds the capital of each letter of `alphabet`, which settles Turkish I and İ.
    """
    characters = [chr(code) for code in range(0x10000)]
    categories = list(map(unicodedata.category, characters))
    class_of = {
        name: _BY_CATEGORY.get(name, _BY_MAJOR_CATEGORY.get(name[0], SYMBOL))
        for name in set(categories)
    }
    classes = np.array([class_of[name] for name in categories], np.uint8)
    folded = np.arange(0x10000, dtype=np.uint16)
    for code in np.flatnonzero(classes == UPPER):
        folded[code] = ord(characters[code].lower()[0])
    folded[_codes(capitals)] = _codes(alphabet)
    for plain, variants in _LOOK_ALIKES.items():
        folded[_codes(variants)] = ord(plain)
        classes[_codes(variants)] = SYMBOL
    classes[(classes >= LOWER) & ~np.isin(folded, _codes(alphabet))] += FOREIGN
    classes[_codes("".join(filter(str.isspace, characters)))] = SPACE
    classes[_codes("\n\r\v\f\x85\u2028")] = NEWLINE
    classes[0x2029] = PARAGRAPH
    classes[_codes("*_")] = EMPHASIS
    return classes, folded


def word_hash(folded_word: str) -> int:
    """The hash that the scanner gives a token with this folded text (32-bit FNV-1a)."""
    value = _FNV_OFFSET
    for character in folded_word:
        value = ((value ^ ord(character)) * FNV_PRIME) & 0xFFFFFFFF
    return value


def _codes(characters: str) -> list[int]:
    return [ord(character) for character in characters]
