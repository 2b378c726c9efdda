"""One scan over UTF-8 bytes that finds tokens, with no Python object per token."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from miner.text import characters as ch
from miner.text.language import Language

# Shapes. Those from NUMBER up are words.
PUNCTUATION, NUMBER, LOWER, TITLE, UPPER = range(5)
# The white space before a token.
ATTACHED, SPACE, LINE, BLANK_LINE, DOCUMENT = range(5)
# Flags.
HYPHENATED, DOTTED, FOREIGN = 1, 2, 4

_EMPTY_HASH = ch.word_hash("")
_APOSTROPHE, _COMMA, _HYPHEN, _PERIOD, _COLON, _QUOTING = b"',-.:>"


class Tokens(NamedTuple):
    """The tokens of a batch of texts, in order, as parallel arrays."""

    data: np.ndarray  # the batch's bytes
    document_starts: np.ndarray  # each text's first token, then the number of tokens
    byte_start: np.ndarray  # into `data`
    byte_end: np.ndarray
    start: np.ndarray  # code points into the token's own text
    end: np.ndarray
    word: np.ndarray  # hash of the folded token
    initial: np.ndarray  # its first folded character
    suffix: np.ndarray  # the low bytes of its last four
    shape: np.ndarray
    gap: np.ndarray
    flags: np.ndarray


def tokenise(texts: pa.LargeStringArray, language: Language) -> Tokens:
    """Texts must be valid UTF-8 with no nulls, under 2 GiB in all.

    A token is a word (with inner hyphens and periods), a clitic such as 's, or a run of one
    symbol. That is close to where byte-pair encoders split. Emphasis marks (* and _) and the >
    that quotes a line are layout, and make no tokens.
    """
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[texts.offset :][: len(texts) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]].copy()
    # There is at most one token a byte. Pages that stay untouched cost no memory.
    kinds = [np.int32] * 4 + [np.uint32, np.uint16, np.uint32] + [np.uint8] * 3
    room = Tokens(
        data, np.zeros(len(offsets), np.int32), *(np.empty(len(data), kind) for kind in kinds)
    )
    _scan(room, offsets - offsets[0], *ch.tables(language.alphabet, language.capitals))
    count = room.document_starts[-1]
    return Tokens(data, room.document_starts, *(column[:count] for column in room[2:]))


@njit(cache=True)
def running_total(values: np.ndarray) -> np.ndarray:
    """Sums that start at 0, so that total[end] - total[start] covers a range."""
    total = np.zeros(len(values) + 1, np.int32)
    so_far = 0
    for at, value in enumerate(values):
        so_far += value
        total[at + 1] = so_far
    return total


def letter_total(tokens: Tokens) -> np.ndarray:
    """The running total of the words' lengths, by which arguments are compared."""
    return running_total((tokens.end - tokens.start) * (tokens.shape != PUNCTUATION))


def count_words(tokens: Tokens) -> np.ndarray:
    """Words per text: runs of visible characters between white space."""
    return np.diff(running_total(tokens.gap != ATTACHED)[tokens.document_starts]).astype(np.int64)


@njit(inline="always")
def _decode(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The code point at a byte and its length. A space past the end; U+FFFD beyond the BMP."""
    if at >= stop:
        return 32, 1
    lead: Any = np.int64(data[at])
    if lead < 0x80:
        return lead, 1
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | data[at + 1] & 0x3F, 2
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F, 3
    return 0xFFFD, 4


@njit(cache=True)
def _leads_to_line_feed(data: np.ndarray, at: int, stop: int) -> bool:
    """Whether a carriage return is part of CR LF, or of CR CR LF from a double conversion."""
    at += 1 + (at + 1 < stop and data[at + 1] == 13)
    return at < stop and data[at] == 10


@njit(cache=True)
def _joins(
    data: np.ndarray, after: int, stop: int, classes: np.ndarray, symbol: int, previous: int
) -> bool:
    """Whether a symbol inside a word belongs to it, as in well-known, e.g and 1,000."""
    code, size = _decode(data, after, stop)
    following = classes[code] & 15
    if following < ch.DIGIT:
        return False
    if symbol == _PERIOD:
        if previous == ch.LOWER and following == ch.DIGIT:  # a footnote number
            return False
        second, _ = _decode(data, after + size, stop)
        return not (following == ch.UPPER and classes[second] & 15 == ch.LOWER)
    if symbol in (_COMMA, _COLON):
        return previous == ch.DIGIT and following == ch.DIGIT
    return symbol == _HYPHEN


@njit(cache=True)
def _scan(out: Tokens, offsets: np.ndarray, classes: np.ndarray, folded: np.ndarray) -> None:
    data = out.data
    count = 0
    for document in range(len(offsets) - 1):
        at, stop, position, gap = offsets[document], offsets[document + 1], 0, DOCUMENT
        while at < stop:
            code, size = _decode(data, at, stop)
            kind = classes[code] & 15
            if kind <= ch.INVISIBLE or code == _QUOTING and gap >= LINE:
                if kind == ch.SPACE:
                    gap = max(gap, SPACE)
                elif kind == ch.PARAGRAPH:
                    gap = max(gap, BLANK_LINE)
                elif kind == ch.NEWLINE and not (
                    code == 13 and _leads_to_line_feed(data, at, stop)
                ):
                    gap = max(gap, BLANK_LINE if gap >= LINE else LINE)
                at += size
                position += 1
                continue

            initial = folded[code]
            is_word = kind >= ch.DIGIT
            if initial == _APOSTROPHE and gap == ATTACHED and out.shape[count - 1] != PUNCTUATION:
                is_word = classes[_decode(data, at + size, stop)[0]] & 15 >= ch.LOWER
            out.byte_start[count], out.start[count] = at, position
            word, suffix, flags, capitals, small, first_kind = _EMPTY_HASH, 0, 0, 0, 0, kind
            while True:
                if kind != ch.INVISIBLE:
                    word = ((word ^ folded[code]) * ch.FNV_PRIME) & 0xFFFFFFFF
                    suffix = (suffix << 8 | folded[code] & 0xFF) & 0xFFFFFFFF
                capitals += kind == ch.UPPER
                small += kind == ch.LOWER
                flags |= (classes[code] >> 4) * FOREIGN
                at += size
                position += 1
                previous = kind
                code, size = _decode(data, at, stop)
                kind = classes[code] & 15
                if is_word and kind >= ch.DIGIT or kind in (ch.MARK, ch.INVISIBLE):
                    continue
                if kind != ch.SYMBOL:
                    break
                if not is_word:
                    if folded[code] != initial:
                        break
                elif _joins(data, at + size, stop, classes, folded[code], previous):
                    flags |= HYPHENATED * (folded[code] == _HYPHEN) | DOTTED * (code == _PERIOD)
                else:
                    break

            if not is_word:
                shape = PUNCTUATION
            elif first_kind == ch.DIGIT:
                shape = NUMBER
            elif first_kind == ch.UPPER:
                shape = UPPER if capitals > 1 and small == 0 else TITLE
            else:
                shape = LOWER
            out.byte_end[count], out.end[count] = at, position
            out.word[count], out.initial[count], out.suffix[count] = word, initial, suffix
            out.shape[count], out.gap[count], out.flags[count] = shape, gap, flags
            count += 1
            gap = ATTACHED
        out.document_starts[document + 1] = count
