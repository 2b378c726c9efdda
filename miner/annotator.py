"""The stages in order, in one process."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from miner import schema
from miner.batches import cut_batches
from miner.errors import MinerError
from miner.settings import Settings
from miner.stages import EncoderStage, Mined, Proposed, TreeStage, finish_explicit

Texts: TypeAlias = str | Iterable[str | None] | pa.Array | pa.ChunkedArray


class Annotator:
    """Finds discourse relations in texts. The options are those of `miner run`."""

    def __init__(
        self,
        relations: str = Settings.relations,
        language: str = Settings.language,
        model: str | Path = Settings.model,
        detector: str | Path | None = None,
        min_confidence: float = Settings.min_confidence,
        device: str | None = None,
    ) -> None:
        """`device` is "cpu" or a CUDA device; by default a GPU if there is one."""
        folder = None if detector is None else os.fspath(detector)
        settings = Settings(relations, language, os.fspath(model), folder, min_confidence)
        settings.check()
        self._trees = TreeStage(settings)
        self._finish: Callable[[Proposed], Mined] = (
            EncoderStage(settings, device)
            if settings.uses_encoder
            else partial(finish_explicit, settings=settings)
        )

    def annotate(self, texts: Texts) -> pa.Table:
        """One row per relation, as `miner run` writes them.

        `row` is the text's position, `doc_id` is that as a string, and `source` is null.
        """
        return self.annotate_with_documents(texts)[0]

    def annotate_with_documents(self, texts: Texts) -> tuple[pa.Table, pa.Table]:
        """The relations, and one row per text with its words and why it was skipped, if it was."""
        try:
            column = _as_column(texts)
        except (pa.ArrowException, TypeError) as error:
            raise MinerError(f"Texts must be strings or None: {error}") from None
        relations, documents = [], []
        for first, batch in cut_batches(column).items():
            mined = self._finish(self._trees(batch))
            document, *columns = mined.relations.columns
            origin = _origin(first + document.to_numpy().astype(np.int64))
            relations.append(pa.table(origin + columns, schema=schema.RELATIONS))
            columns = [*_origin(first + np.arange(len(batch))), mined.words, mined.skipped]
            documents.append(pa.table(columns, schema=schema.DOCUMENTS))
        return pa.concat_tables(relations), pa.concat_tables(documents)

    __call__ = annotate


def _origin(rows: np.ndarray) -> list[pa.Array]:
    return [pa.array(rows).cast(pa.string()), pa.nulls(len(rows), pa.string()), pa.array(rows)]


def _as_column(texts: Texts) -> pa.Array:
    if isinstance(texts, pa.ChunkedArray):
        return texts.cast(pa.large_string()).combine_chunks()
    if isinstance(texts, pa.Array):
        return texts.cast(pa.large_string())
    texts = [texts] if isinstance(texts, str) else texts
    # A lone surrogate becomes one `?`, which keeps the offsets. pandas marks gaps with NaN.
    encoded = [text.encode("utf-8", "replace") if isinstance(text, str) else text for text in texts]
    return pa.array(encoded, pa.large_string(), from_pandas=True)
