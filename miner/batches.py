"""Cutting texts into the batches that the stages take."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BATCH_BYTES = 1 << 20


def cut_batches(texts: pa.LargeStringArray) -> dict[int, pa.LargeStringArray]:
    """Consecutive slices of about a megabyte, by the position of their first text.

    A text is never split, and no texts give one empty batch. The cuts depend on the texts alone,
    so the encoder's answers do too.
    """
    sizes = pc.binary_length(texts).fill_null(0).to_numpy()
    batch_of = (np.cumsum(sizes) - sizes) // _BATCH_BYTES
    bounds = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]
    return {first: texts[first:stop] for first, stop in pairwise(bounds)}
