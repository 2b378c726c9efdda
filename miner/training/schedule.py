"""How an encoder is trained."""

from dataclasses import dataclass

_WARM_UP = 0.06


@dataclass(frozen=True)
class Schedule:
    """The defaults suit an adapter for roberta-base, and a corpus the size of GDTB."""

    epochs: int = 4
    learning_rate: float = 1e-3
    rank: int = 16  # of the LoRA adapter; 0 trains the weights themselves
    frozen_layers: int = 2  # with no adapter in them, they need no backward pass
    batch_pieces: int = 600
    batch_windows: int = 0  # if given, it sets the size of a batch instead
    weight_decay: float = 0.01
    second_moment: float = 0.98
    largest_gradient: float = 1.0  # 0 for no clipping
    smoothing: float = 0.03
    decays: bool = True  # a short warm-up, then a straight line down to zero
    seed: int = 0

    def share_at(self, progress: float) -> float:
        """The share of the learning rate that applies."""
        return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)) if self.decays else 1


FULL = Schedule(learning_rate=2e-4, rank=0, frozen_layers=0, batch_pieces=1200)
# The PCP paper's section 4.3, with torch's defaults for what it leaves unsaid.
PAPER = Schedule(
    epochs=3,
    learning_rate=1e-5,
    rank=0,
    frozen_layers=0,
    batch_windows=4,
    weight_decay=1e-4,
    second_moment=0.999,
    largest_gradient=0,
    smoothing=0.05,
    decays=False,
)
PAPER_WITH_LORA = Schedule(epochs=3, learning_rate=7e-4, batch_windows=8, smoothing=0.05)
