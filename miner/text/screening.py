"""Find texts that are clearly in another language."""

import numpy as np
from numba import njit

from miner.text.language import Language, hashes
from miner.text.tokens import FOREIGN, LOWER, Tokens, running_total

_SAMPLE = 200  # tokens looked at per text, evenly spread


def in_other_language(tokens: Tokens, language: Language) -> np.ndarray:
    """One flag per text. It takes evidence to be flagged, so short texts and lists pass."""
    counts = np.diff(tokens.document_starts).astype(np.int64)
    taken = np.minimum(counts, _SAMPLE)
    edges = running_total(taken)
    text = np.repeat(np.arange(len(taken)), taken)
    step = np.arange(edges[-1]) - edges[text]
    sample = tokens.document_starts[text] + step * counts[text] // taken[text]

    def per_text(values: np.ndarray) -> np.ndarray:
        return np.diff(running_total(values)[edges])

    # Capitalised words are left out as evidence against: names come from any language.
    is_lower = tokens.shape[sample] == LOWER
    word = tokens.word[sample]
    own = per_text(_is_among(word, hashes(language.function_words)))
    # Scripts without spaces put many words in one token.
    length = np.minimum(tokens.end[sample] - tokens.start[sample], 100)
    weight = (length > 1) + length // 8  # a lone letter is as likely a symbol in a formula
    odd_letters = weight * (tokens.flags[sample] & FOREIGN != 0)
    foreign = per_text(
        is_lower * np.maximum(odd_letters, _is_among(word, hashes(language.foreign_words)))
    )
    lower = per_text(is_lower)
    outnumbered = (foreign >= 3 + 2 * own + 2 * (own > 0)) & (10 * foreign >= lower)
    return outnumbered | (lower >= 100) & (50 * own < lower)


@njit(cache=True)
def _is_among(words: np.ndarray, listed: np.ndarray) -> np.ndarray:
    may_be = np.zeros(1 << 14, np.bool_)
    may_be[listed >> 18] = True
    return np.array([may_be[word >> 18] and word in listed for word in words])
