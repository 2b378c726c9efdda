"""Let the lexicon match a word by its ending, for connectives that are suffixes."""

import numpy as np
from numba import njit

from miner.text.characters import FNV_PRIME, word_hash
from miner.text.language import Language, hashes
from miner.text.tokens import LOWER, Tokens

_SHORTEST_STEM = 2  # bytes


def lexicon_keys(tokens: Tokens, language: Language) -> np.ndarray:
    """Per token: the hash of its longest listed suffix's name, or else its own hash."""
    if not language.suffixes:
        return tokens.word
    to_capitals = str.maketrans(language.alphabet, language.capitals)
    names = {
        spelling.encode(): word_hash(name)
        for name, endings in language.suffixes.items()
        for ending in endings.split()
        for spelling in (ending, ending.translate(to_capitals))
    }
    # Endings are hashed from their last byte, as the search reads them.
    table = sorted((word_hash(end[::-1].decode("latin-1")), name) for end, name in names.items())
    endings, keys = np.array(table, np.uint32).T.copy()
    may_have_one = (tokens.shape >= LOWER) & ~np.isin(tokens.word, hashes(language.unsuffixed))
    longest = max(map(len, names))
    return _match(tokens, np.flatnonzero(may_have_one), endings, keys, longest, word_hash(""))


@njit(cache=True)
def _match(
    tokens: Tokens,
    rows: np.ndarray,
    endings: np.ndarray,
    keys: np.ndarray,
    longest: int,
    empty_hash: int,
) -> np.ndarray:
    found = tokens.word.copy()
    for row in rows:
        end, ending = tokens.byte_end[row], empty_hash
        for back in range(min(longest, end - tokens.byte_start[row] - _SHORTEST_STEM)):
            ending = ((ending ^ tokens.data[end - 1 - back]) * FNV_PRIME) & 0xFFFFFFFF
            place = np.searchsorted(endings, ending)
            if place < len(endings) and endings[place] == ending:
                found[row] = keys[place]
    return found
