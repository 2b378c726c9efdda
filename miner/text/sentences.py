"""Split paragraphs into sentences, minding abbreviations, quotes, citations and lists."""

import numpy as np
from numba import njit

from miner.text.characters import word_hash
from miner.text.language import Language, hashes
from miner.text.tokens import ATTACHED, DOTTED, LOWER, NUMBER, PUNCTUATION, Tokens

# Longer sentences are cut, which keeps the work on each connective bounded.
MAX_SENTENCE_TOKENS = 256

_TERMINALS = tuple(map(ord, ".!?…"))
_CLOSERS = tuple(map(ord, "\"')]}_*"))
_CONTINUERS = tuple(map(ord, ",;:.!?)]"))
_BULLETS = tuple(map(ord, "•◦▪●⁃‣"))
_PERIOD, _ELLIPSIS, _COMMA, _SEMICOLON = map(ord, ".…,;")
_CLOSE_ROUND, _OPEN_SQUARE, _CLOSE_SQUARE = map(ord, ")[]")
_I = word_hash("i")
_LONGEST_CITATION = 8


def sentence_starts(tokens: Tokens, paragraphs: np.ndarray, language: Language) -> np.ndarray:
    """Whether each token starts a sentence, given whether it starts a paragraph."""
    lists = (language.titles, language.number_labels, language.abbreviations, language.openers)
    starts = _split(tokens, paragraphs, *map(hashes, lists))
    _cut_long_sentences(tokens, starts)
    return starts


@njit(cache=True)
def _split(
    tokens: Tokens,
    paragraphs: np.ndarray,
    titles: np.ndarray,
    number_labels: np.ndarray,
    abbreviations: np.ndarray,
    openers: np.ndarray,
) -> np.ndarray:
    starts = paragraphs.copy()
    edges = np.append(np.flatnonzero(paragraphs), len(paragraphs))
    for paragraph in range(len(edges) - 1):
        first, stop = edges[paragraph], edges[paragraph + 1]
        item = _list_marker(tokens, first, stop)
        resume = first + 1
        for at in range(first + 1, stop):
            if at < resume:
                continue
            is_next_item = item > 0 and at > first + 2 and tokens.gap[at] != ATTACHED
            if is_next_item and _list_marker(tokens, at, stop) == item + 1:
                starts[at], first, item = True, at, item + 1
            if tokens.shape[at] != PUNCTUATION:
                continue
            if tokens.initial[at] in _BULLETS and at > first:
                starts[at], first = True, at
            if tokens.initial[at] not in _TERMINALS:
                continue
            resume = _after_closers(tokens, at + 1, stop)
            ahead = resume
            while ahead < min(stop, resume + 4) and tokens.shape[ahead] == PUNCTUATION:
                ahead += 1
            if ahead == stop or tokens.initial[resume] in _CONTINUERS:
                continue
            if at <= first + 2 and _list_marker(tokens, first, stop) > 0:
                continue

            before, length = tokens.word[at - 1], tokens.end[at - 1] - tokens.start[at - 1]
            opens, is_lower = tokens.word[ahead] in openers, tokens.shape[ahead] == LOWER
            is_period = tokens.initial[at] == _PERIOD and tokens.end[at] - tokens.start[at] == 1
            is_dots = tokens.initial[at] in (_PERIOD, _ELLIPSIS) and (
                not is_period or tokens.initial[at + 1] == _PERIOD
            )
            is_short_form = is_period and (
                before in abbreviations
                or tokens.shape[at - 1] >= LOWER
                and (length == 1 or length <= 7 and tokens.flags[at - 1] & DOTTED != 0)
            )
            is_numbered = tokens.shape[ahead] == NUMBER and before in number_labels
            if is_dots:
                ends = not is_lower and tokens.word[ahead] != _I
            elif is_period and (before in titles or is_numbered):
                ends = False
            elif is_short_form or tokens.gap[resume] == ATTACHED:
                is_initial = ahead + 1 < stop and tokens.initial[ahead + 1] == _PERIOD
                ends = opens and not is_lower and not is_initial
            elif is_lower:
                # Some writers use no capitals; a quote or bracket suggests the sentence goes on.
                casual = tokens.shape[first] == LOWER or is_period and opens
                ends = casual and ahead == at + 1
            else:
                ends = True
            if ends:
                starts[resume], first = True, resume
    return starts


@njit(cache=True)
def _after_closers(tokens: Tokens, at: int, stop: int) -> int:
    """Skip the quotes, brackets, dots and citations such as [3] that end a sentence."""
    while at < stop:
        symbol, attached = tokens.initial[at], tokens.gap[at] == ATTACHED
        closes = attached and tokens.shape[at] == PUNCTUATION and symbol in _CLOSERS
        if closes or symbol in _TERMINALS:
            at += 1
        elif symbol == _OPEN_SQUARE and at + 1 < stop:
            close, last = at + 1, min(stop - 1, at + _LONGEST_CITATION)
            while close < last and tokens.initial[close] != _CLOSE_SQUARE:
                close += 1
            is_citation = attached or tokens.shape[at + 1] == NUMBER
            if tokens.initial[close] != _CLOSE_SQUARE or not is_citation:
                break
            at = close + 1
        elif attached and tokens.shape[at] == NUMBER and tokens.shape[at - 2] == LOWER:
            at += 1  # a footnote number
        else:
            break
    return at


@njit(cache=True)
def _list_marker(tokens: Tokens, at: int, stop: int) -> int:
    """A positive code for a marker such as `2.`, `• 2.` or `b)`, rising by one an item; or 0."""
    if tokens.initial[at] in _BULLETS:
        at += 1
    if at + 1 >= stop or tokens.initial[at + 1] not in (_PERIOD, _CLOSE_ROUND):
        return 0
    length, suffix = tokens.end[at] - tokens.start[at], tokens.suffix[at] & 0xFFFF
    if tokens.shape[at] == NUMBER and length <= 2:
        return 1 + (suffix >> 8 & 15) * 10 + (suffix & 15)
    return 1000 + suffix if tokens.shape[at] == LOWER and length == 1 else 0


@njit(cache=True)
def _cut_long_sentences(tokens: Tokens, starts: np.ndarray) -> None:
    first = 0
    for at in range(len(starts)):
        if starts[at]:
            first = at
        elif at - first == MAX_SENTENCE_TOKENS:
            cut, best = at, 0
            for place in range(first + MAX_SENTENCE_TOKENS // 2, at):
                symbol = tokens.initial[place - 1]
                rank = (
                    (tokens.gap[place] != ATTACHED)
                    + (symbol == _COMMA)
                    + 2 * (symbol == _SEMICOLON)
                )
                if rank >= best:
                    cut, best = place, rank
            starts[cut], first = True, cut
