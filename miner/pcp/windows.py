"""Lay running text out in windows of sub-word pieces, with one mask at each site.

Each sentence is encoded once. No window spans two texts.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from miner.detector.cuts import Cuts
from miner.detector.model import Candidates
from miner.detector.proposals import Proposals
from miner.pcp.hub import Vocabulary
from miner.text.segments import Segments, join_bytes
from miner.text.tokens import ATTACHED, running_total

_WINDOW = 288  # pieces; a longer sentence gets a window of its own
_OVERLAP = 40  # pieces of the sentence before, where a window opens at a site
_LONGEST_TOKEN, _MOST_PIECES = 40, 8  # the start of a URL or a formula says enough
_LONGEST_SENTENCE = 440  # pieces; past it, each token keeps only its first piece
# Curly quotes cost two or three pieces each, and mean the same.
PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Windows(NamedTuple):
    pieces: np.ndarray  # vocabulary ids, window after window
    edges: np.ndarray  # each window's first piece, then the number of pieces
    reads: np.ndarray  # per candidate: the connective's first piece, or the site's mask
    cut_pieces: np.ndarray  # [candidates, cuts, 2]: after and before, in the candidate's window
    cut_features: np.ndarray

    @classmethod
    def with_masks(cls, pieces: np.ndarray, edges: np.ndarray, reads: np.ndarray) -> "Windows":
        """Windows whose candidates have no arguments to choose from."""
        return cls(pieces, edges, reads, *np.zeros((2, len(reads), 0, 2), np.int64))


class WindowBuilder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        line_break = vocabulary(["\n"])[0] or [vocabulary.closing]
        self._specials = (vocabulary.opening, vocabulary.closing, vocabulary.mask, line_break[0])

    def __call__(self, proposals: Proposals) -> Windows:
        assert proposals.cuts is not None
        return self.lay_out(proposals.segments, proposals.candidates, proposals.cuts)

    def lay_out(self, segments: Segments, candidates: Candidates, cuts: Cuts) -> Windows:
        anchors = candidates.anchors
        is_site = anchors.entry < 0
        has_mask = np.zeros(len(segments.sentence), bool)
        has_mask[anchors.start[is_site]] = True
        # A sentence is needed if it holds an anchor or the start of the trees' Arg1.
        needed = np.zeros(len(segments.document), bool)
        needed[segments.sentence[anchors.start]] = True
        needed[segments.sentence[candidates.ranges[:, 0]]] = True

        ids, id_starts, sizes = self._encode(segments)
        pieces, edges, position = _lay_out(
            (ids, id_starts, sizes),
            has_mask,
            np.flatnonzero(needed),
            (segments.sentence_starts, segments.paragraph, segments.document),
            self._specials,
        )
        reads = position[anchors.start] - is_site
        window = np.searchsorted(edges, reads, "right") - 1
        first, stop = edges[window, None, None], edges[window + 1, None, None]
        places = np.append(position, -1)[cuts.tokens[..., None] - [0, 1]]
        places = np.where((places >= first) & (places < stop), places, first).astype(np.int32)
        return Windows(pieces, edges, reads, places, cuts.features)

    def _encode(self, segments: Segments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Piece ids, and each token's first index and count in them.

        Each distinct token is encoded once.
        """
        tokens = segments.tokens
        every = np.arange(len(tokens.word) + 1)
        distinct = join_bytes(tokens.data, tokens.byte_start, tokens.byte_end, every)
        distinct = distinct.dictionary_encode()
        key = 2 * distinct.indices.to_numpy() + (tokens.gap != ATTACHED)
        is_used = np.bincount(key) > 0
        used = np.flatnonzero(is_used)
        words = pc.utf8_slice_codeunits(distinct.dictionary, 0, _LONGEST_TOKEN).take(used // 2)
        texts = [
            " " * spaced + word.translate(PLAIN_QUOTES)
            for word, spaced in zip(words.to_pylist(), (used % 2).tolist(), strict=True)
        ]
        encoded = [ids[:_MOST_PIECES] for ids in self._vocabulary(texts)]
        lists = pa.array(encoded, pa.list_(pa.int32()))
        offsets, form = lists.offsets.to_numpy(), (np.cumsum(is_used) - 1)[key]
        sizes = np.diff(offsets)[form]
        too_long = np.diff(running_total(sizes)[segments.sentence_starts]) > _LONGEST_SENTENCE
        sizes = np.where(too_long[segments.sentence], np.minimum(sizes, 1), sizes)
        return lists.values.to_numpy(), offsets[form], sizes


@njit(cache=True)
def _lay_out(
    encoded: tuple[np.ndarray, np.ndarray, np.ndarray],
    has_mask: np.ndarray,
    sentences: np.ndarray,
    structure: tuple[np.ndarray, np.ndarray, np.ndarray],
    specials: tuple[int, int, int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pieces, the windows' edges, and each token's first piece (-1 if it is left out)."""
    ids, id_starts, sizes = encoded
    sentence_starts, paragraph, document = structure
    opening, closing, mask, line_break = specials
    total = np.append(0, np.cumsum(sizes + has_mask))
    pieces = np.empty(total[-1] + (_OVERLAP + 3) * len(sentences), np.int32)
    position = np.full(len(sizes), -1, np.int64)
    edges = [0]
    count = last_start = 0
    for index, sentence in enumerate(sentences):
        first, stop = sentence_starts[sentence], sentence_starts[sentence + 1]
        previous = sentences[index - 1]
        used, wanted = count - edges[-1], total[stop] - total[first]
        opens_paragraph = paragraph[sentence] != paragraph[previous]
        if opens_paragraph and 2 * used > _WINDOW:  # breaking here needs no overlap
            paragraph_end = np.searchsorted(paragraph, paragraph[sentence], "right")
            wanted = total[sentence_starts[paragraph_end]] - total[first]
        if index == 0 or document[sentence] != document[previous] or used + wanted > _WINDOW:
            overlap = pieces[max(last_start, count - _OVERLAP) : count]
            if index > 0:
                pieces[count] = closing
                count += 1
                edges.append(count)
            pieces[count] = opening
            count += 1
            if has_mask[first]:
                pieces[count : count + len(overlap)] = overlap
                count += len(overlap)
        elif opens_paragraph:
            pieces[count] = line_break
            count += 1
        last_start = count + has_mask[first]
        for token in range(first, stop):
            if has_mask[token]:
                pieces[count] = mask
                count += 1
            position[token] = count
            for piece in range(sizes[token]):
                pieces[count] = ids[id_starts[token] + piece]
                count += 1
    if count:
        pieces[count] = closing
        count += 1
        edges.append(count)
    return pieces[:count], np.array(edges), position
