"""Mine explicit and implicit discourse relations from large corpora."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from miner.annotator import Annotator
    from miner.classifier import PairClassifier

__all__ = ["Annotator", "PairClassifier"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `miner --help` does not load Numba and Arrow.
    if name == "Annotator":
        from miner.annotator import Annotator

        return Annotator
    if name == "PairClassifier":
        from miner.classifier import PairClassifier

        return PairClassifier
    raise AttributeError(f"module 'miner' has no attribute {name!r}")
