"""Tell the line breaks that end a paragraph from those that only wrap a line."""

import numpy as np
from numba import njit

from miner.text.tokens import ATTACHED, BLANK_LINE, LINE, LOWER, PUNCTUATION, UPPER, Tokens

_NARROWEST, _WIDEST = 20, 200  # the line widths that editors and typesetters wrap at
_PAUSES = tuple(map(ord, ",;-—"))


@njit(cache=True)
def paragraph_starts(tokens: Tokens, function_words: np.ndarray) -> np.ndarray:
    """Whether each token starts a paragraph.

    A blank line always ends one. A single line break does too, unless the text is hard-wrapped
    and the line before it is full.
    """
    starts = tokens.gap >= BLANK_LINE
    for document in range(len(tokens.document_starts) - 1):
        first, stop = tokens.document_starts[document], tokens.document_starts[document + 1]
        lines = first + np.flatnonzero(tokens.gap[first:stop] >= LINE)
        if len(lines) < 2:
            continue
        width, slack = _wrap_width(tokens, lines)
        has_blank_lines = (tokens.gap[lines] == BLANK_LINE).any()
        for line in range(1, len(lines)):
            at = lines[line]
            if tokens.gap[at] != LINE:
                continue
            length = tokens.end[at - 1] - tokens.start[lines[line - 1]]
            with_next_word = length + 1 + _word_length(tokens, at, stop)
            if width == 0:
                dangles = tokens.shape[at - 1] == LOWER and tokens.word[at - 1] in function_words
                wraps = length >= 2 * _NARROWEST and (dangles or _runs_on(tokens, at))
            elif _runs_on(tokens, at):
                wraps = True
            else:
                # Where blank lines mark the paragraphs, a line need not be quite full.
                full = 0.7 * width if has_blank_lines else width - slack
                wraps = full < with_next_word and length <= 1.5 * width
            starts[at] = not wraps
    return starts


@njit(cache=True)
def _runs_on(tokens: Tokens, at: int) -> bool:
    """Whether a line break before this token falls in mid-sentence."""
    unfinished = tokens.shape[at - 1] != PUNCTUATION or tokens.initial[at - 1] in _PAUSES
    in_capitals = tokens.shape[at - 1] == UPPER and tokens.shape[at] == UPPER
    return unfinished and tokens.shape[at] == LOWER or in_capitals


@njit(cache=True)
def _word_length(tokens: Tokens, at: int, stop: int) -> int:
    last = at
    while last + 1 < stop and tokens.gap[last + 1] == ATTACHED:
        last += 1
    return tokens.end[last] - tokens.start[at]


@njit(cache=True)
def _wrap_width(tokens: Tokens, lines: np.ndarray) -> tuple[int, int]:
    """The width that a text is wrapped at, or 0, and how far short a full line may fall."""
    lengths = np.empty(len(lines), np.int64)
    run_on = long_lines = 0
    shortest_overflow = _WIDEST
    for line in range(1, len(lines)):
        at = lines[line]
        length = tokens.end[at - 1] - tokens.start[lines[line - 1]]
        if tokens.gap[at] != LINE or length < _NARROWEST:
            continue
        long_lines += 1
        if length <= _WIDEST and _runs_on(tokens, at):
            lengths[run_on] = length
            run_on += 1
            overflow = length + 1 + _word_length(tokens, at, len(tokens.gap))
            shortest_overflow = min(shortest_overflow, overflow)
    if run_on == 0 or 4 * run_on < long_lines:
        return 0, 0
    lengths = np.sort(lengths[:run_on])
    width = lengths[lengths <= 1.3 * lengths[(run_on - 1) // 2]][-1]  # a long URL does not count
    # Text wrapped by a program has no slack; text set in a proportional font has some.
    return width, min(max(width + 1 - shortest_overflow, 0), width // 4)
