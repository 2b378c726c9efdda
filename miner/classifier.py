"""Classify argument pairs that the user supplies, with a pair model."""

import os
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from miner.errors import MinerError
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings
from miner.pcp.pairs import choose_answers
from miner.pcp.prompts import Pairs, PromptBuilder
from miner.settings import Settings
from miner.stages import load_reader

_SCHEMA = pa.schema({"sense": pa.string(), "answer": pa.string(), "confidence": pa.float32()})


class PairClassifier:
    """`model` is a folder from `miner train pcp --recipe paper`. It runs in fp32."""

    def __init__(self, model: str | Path, device: str | None = None) -> None:
        folder = Settings(model=os.fspath(model)).model_folder()
        self.config = PcpConfig.load(folder)
        if self.config.template is None:
            raise MinerError(
                f"The model {model} reads running text, not pairs. "
                "Pass a folder from `miner train pcp --recipe paper`."
            )
        self._prompts = PromptBuilder(self.config.template, self.config.vocabulary())
        self._reader = load_reader(folder, device, exact=True)

    def __call__(
        self, arg1: Sequence[str], arg2: Sequence[str], connective: Sequence[str] | None = None
    ) -> pa.Table:
        """One row a pair: `sense`, the `answer` that the model gave for it, and `confidence`."""
        pairs = {"arg1": arg1, "arg2": arg2}
        if self.config.labels_explicit:
            pairs["connective"] = () if connective is None else connective
        for name, texts in pairs.items():
            is_text = not isinstance(texts, str) and all(isinstance(t, str) for t in texts)
            if not is_text or len(texts) != len(arg1):
                raise MinerError(f"`{name}` must be a list with one string for each pair.")
        if not len(arg1):
            return _SCHEMA.empty_table()
        chosen, confidence = choose_answers(self.read(pairs), self.config.answers)
        answers = [self.config.answers[index] for index in chosen]
        columns = [item.sense for item in answers], [item.connective for item in answers]
        return pa.table([*columns, confidence.astype("float32")], schema=_SCHEMA)

    def read(self, pairs: Pairs) -> Readings:
        return self._reader(self._prompts(pairs))
