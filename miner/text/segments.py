"""Tokens grouped into sentences and paragraphs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numba import njit

from miner.text.language import Language, hashes
from miner.text.paragraphs import paragraph_starts
from miner.text.sentences import sentence_starts
from miner.text.suffixes import lexicon_keys
from miner.text.tokens import Tokens, tokenise


@dataclass(frozen=True)
class Segments:
    tokens: Tokens
    sentence: np.ndarray  # per token: its sentence, counted through the batch
    sentence_starts: np.ndarray  # each sentence's first token, then the number of tokens
    paragraph: np.ndarray  # per sentence: its paragraph, counted through the batch
    document: np.ndarray  # per sentence: its text
    key: np.ndarray  # per token: the hash that the lexicon knows it by


def segment(texts: pa.LargeStringArray, language: Language) -> Segments:
    tokens = tokenise(texts, language)
    paragraphs = paragraph_starts(tokens, hashes(language.function_words))
    is_start = sentence_starts(tokens, paragraphs, language)
    firsts = np.flatnonzero(is_start)
    return Segments(
        tokens,
        np.cumsum(is_start, dtype=np.int32) - 1,
        np.append(firsts, len(is_start)).astype(np.int32),
        np.cumsum(paragraphs[firsts], dtype=np.int32) - 1,
        np.searchsorted(tokens.document_starts, firsts, "right").astype(np.int32) - 1,
        lexicon_keys(tokens, language),
    )


def join_bytes(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, groups: np.ndarray
) -> pa.LargeStringArray:
    """One string per group: its byte ranges joined by a space.

    Group i owns the ranges from groups[i] to groups[i + 1].
    """
    offsets, joined = _join(data, starts, ends, groups)
    return pa.LargeStringArray.from_buffers(
        len(groups) - 1, pa.py_buffer(offsets), pa.py_buffer(joined)
    )


@njit(cache=True)
def _join(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    joined = np.empty((ends - starts).sum() + len(starts), np.uint8)
    offsets = np.zeros(len(groups), np.int64)
    size = 0
    for group in range(len(groups) - 1):
        for piece in range(groups[group], groups[group + 1]):
            if piece > groups[group]:
                joined[size] = 32
                size += 1
            source, target = data[starts[piece] : ends[piece]], joined[size:]
            for at in range(len(source)):
                target[at] = source[at]
            size += len(source)
        offsets[group + 1] = size
    return offsets, joined[:size]
