"""Group windows of like length under a token budget, and pack each group without padding."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch

from miner.pcp.windows import Windows


class Batch(NamedTuple):
    pieces: torch.Tensor  # the windows, end to end
    positions: torch.Tensor  # each piece's place in its window
    lengths: list[int]  # per window
    reads: torch.Tensor  # the distinct pieces that are read, ascending
    read_counts: list[int]  # per window
    candidates: np.ndarray  # the candidates that this batch answers
    candidate_reads: torch.Tensor  # per candidate, into `reads`
    cut_pieces: torch.Tensor  # per candidate, into `pieces`
    cut_features: torch.Tensor

    def to(self, device: torch.device) -> "Batch":
        """This batch must be on the CPU."""
        moved: dict[str, Any] = {
            name: to_device(part, device) for name, part in self.tensors().items()
        }
        return self._replace(**moved)

    def tensors(self) -> dict[str, torch.Tensor]:
        return {name: part for name, part in self._asdict().items() if torch.is_tensor(part)}


def to_device(host: torch.Tensor, device: torch.device) -> torch.Tensor:
    """To a GPU, the copy runs beside the batch before: from pinned memory, on its own stream."""
    if device.type != "cuda":
        return host.to(device)
    copying, computing = _copy_stream(device), torch.cuda.current_stream(device)
    with torch.cuda.stream(copying):
        copied = host.pin_memory().to(device, non_blocking=True)
    computing.wait_stream(copying)
    copied.record_stream(computing)  # or the next copy could reuse memory that is yet to be read
    return copied


@cache
def _copy_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


class Batcher:
    def __init__(self, windows: Windows) -> None:
        self._windows = windows
        self._lengths = np.diff(windows.edges)
        self._by_read = np.argsort(windows.reads, kind="stable")
        self._first_candidate = np.searchsorted(windows.reads[self._by_read], windows.edges)
        self.useful = np.flatnonzero(np.diff(self._first_candidate))  # windows that are read

    def by_length(self, budget: int, windows: np.ndarray) -> list[np.ndarray]:
        """Groups, longest windows first, that stay within `budget` pieces even when padded."""
        order = windows[np.argsort(-self._lengths[windows], kind="stable")]
        groups = []
        while len(order):
            size = max(1, budget // self._lengths[order[0]])
            groups.append(order[:size])
            order = order[size:]
        return groups

    def shuffled(self, budget: int, random: np.random.Generator) -> list[np.ndarray]:
        """Random groups of at most `budget` pieces, for training."""
        order = random.permutation(self.useful)
        total = np.append(0, np.cumsum(self._lengths[order]))
        groups, first = [], 0
        while first < len(order):
            stop = max(first + 1, int(np.searchsorted(total, total[first] + budget, "right")) - 1)
            groups.append(order[first:stop])
            first = stop
        return groups

    def pack(self, group: np.ndarray, device: torch.device) -> Batch:
        windows, lengths = self._windows, self._lengths[group]
        packed_starts = np.cumsum(lengths) - lengths
        shift = windows.edges[group] - packed_starts
        places = np.arange(lengths.sum())
        counts = self._first_candidate[group + 1] - self._first_candidate[group]
        skipped = self._first_candidate[group] - (np.cumsum(counts) - counts)
        candidates = self._by_read[np.arange(counts.sum()) + np.repeat(skipped, counts)]
        candidate_shift = np.repeat(shift, counts)
        reads, candidate_reads = np.unique(
            windows.reads[candidates] - candidate_shift, return_inverse=True
        )

        def tensor(values: np.ndarray) -> torch.Tensor:
            return to_device(torch.from_numpy(values.astype(np.int64)), device)

        return Batch(
            tensor(windows.pieces[places + np.repeat(shift, lengths)]),
            tensor(places - np.repeat(packed_starts, lengths)),
            lengths.tolist(),
            tensor(reads),
            np.diff(np.searchsorted(reads, np.append(packed_starts, len(places)))).tolist(),
            candidates,
            tensor(candidate_reads),
            tensor(windows.cut_pieces[candidates] - candidate_shift[:, None, None]),
            tensor(windows.cut_features[candidates]),
        )
