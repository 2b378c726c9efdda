"""Sample unlabelled passages from Parquet files, for a model to label."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from miner.errors import MinerError
from miner.text.language import Language
from miner.text.segments import segment

_SENTENCES = 24


def sample_passages(paths: Sequence[Path], words: int, language: Language, seed: int) -> list[str]:
    """Runs of sentences from each file's `text` column, in random order.

    Each file gives an equal share of the words, or all that it has.
    """
    random = np.random.default_rng(seed)
    sample = []
    for path in paths:
        passages = _passages(path, language)
        order = random.permutation(len(passages))
        sizes = np.array([len(passages[at].split()) for at in order])
        sample += [passages[at] for at in order[sizes.cumsum() - sizes < words / len(paths)]]
    return [sample[at] for at in random.permutation(len(sample))]


def _passages(path: Path, language: Language) -> list[str]:
    try:
        column = pq.read_table(path, columns=["text"])["text"].cast(pa.large_string())
    except (OSError, pa.ArrowException) as error:
        raise MinerError(f"Cannot read a `text` column from {path}: {error}") from None
    texts = column.drop_null().combine_chunks()
    segments = segment(texts, language)
    starts = segments.tokens.start[segments.sentence_starts[:-1]]
    edges = np.searchsorted(segments.document, np.arange(len(texts) + 1))
    return [
        text[start:end].strip()
        for text, (first, stop) in zip(texts.to_pylist(), pairwise(edges), strict=True)
        for start, end in pairwise([*starts[first:stop:_SENTENCES].tolist(), len(text)])
    ]
