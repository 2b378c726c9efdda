"""Mine explicit and implicit discourse relations from large corpora."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from miner.annotator import Annotator

__all__ = ["Annotator"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `miner --help` does not load Numba and Arrow.
    if name == "Annotator":
        from miner.annotator import Annotator

        return Annotator
    raise AttributeError(f"module 'miner' has no attribute {name!r}")
