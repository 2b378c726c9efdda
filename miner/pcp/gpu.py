"""The fast paths of a GPU: flash attention, and CUDA graphs for small batches.

Each is used only once it has given the plain path's answers on this device.
"""

import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch

from miner.detector.cuts import CUTS, FEATURES, IS_SITE, IS_SPARE
from miner.pcp import attention
from miner.pcp.batching import Batch, Batcher
from miner.pcp.model import Logits, Model, PcpModel
from miner.pcp.windows import Windows

# In pieces. A graph saves only launches, and a larger batch hides those behind its arithmetic.
GRAPH_SIZES = (512, 1024, 2048, 4096, 8192)
_PIECES_A_WINDOW, _PIECES_A_READ, _LONGEST = 32, 6, 512  # the shape of a graph
_TOLERANCE = 0.03  # rounding to fp16 gives about 0.003, and one misplaced window edge 0.8
_CPU = torch.device("cpu")


def has_flash(device: torch.device) -> bool:
    return (
        device.type == "cuda"
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


@torch.no_grad()
def speed_up(model: Model, device: torch.device) -> list["Graph"]:
    """Give an fp16 model flash attention, and return its graphs, smallest first."""
    encoder, plain = model.encoder, model.encoder.attention
    kept, name = plain, "Flash attention"
    try:
        samples = [_sample(model, size // 2, seed=1) for size in GRAPH_SIZES]
        expected = [model(batch.to(device)) for batch in samples]
        encoder.attention = attention.variable_length
        for batch, logits in zip(samples, expected, strict=True):
            _check(model(batch.to(device)), logits)
        kept, name = attention.variable_length, "CUDA graphs"
        if not isinstance(model, PcpModel):  # pair prompts do not have a graph's shape
            return []
        # Captured on other batches than these, so that a value frozen into a graph shows.
        graphs = [Graph(model, size, device) for size in GRAPH_SIZES]
        for graph, batch, logits in zip(graphs, samples, expected, strict=True):
            _check(graph(batch), logits)
        return graphs
    except Exception as error:
        warnings.warn(f"{name} cannot be used, so mining is slower: {error}", stacklevel=2)
        return []
    finally:
        encoder.attention = kept


class Graph:
    """The model's kernels for one shape, recorded once. Batches come to it on the CPU."""

    def __init__(self, model: PcpModel, size: int, device: torch.device) -> None:
        self._size, self._device = size, device
        self._inputs = self._upload(_sample(model, size // 3, seed=0))
        batch, piece_edges, read_edges = self._inputs

        def attend(
            query_counts: list[int], lengths: list[int], device: torch.device
        ) -> attention.Attend:
            query_edges = piece_edges if query_counts == lengths else read_edges
            return attention.flash(query_edges, piece_edges, _LONGEST, _LONGEST)

        before, model.encoder.attention = model.encoder.attention, attend
        try:
            self._replay, self._outputs = capture(lambda: model(batch), device)
        finally:
            model.encoder.attention = before

    def fits(self, batch: Batch) -> bool:
        windows, reads, pieces = _spare(batch, self._size)
        return (
            0 < windows <= reads <= pieces <= windows * _LONGEST
            and max(batch.lengths) <= _LONGEST
            and len(batch.candidates) <= self._size // _PIECES_A_READ
        )

    def __call__(self, batch: Batch) -> Logits:
        (fixed, *fixed_edges), (new, *new_edges) = self._inputs, self._upload(batch)
        sources = [*new.tensors().values(), *new_edges]
        for target, source in zip([*fixed.tensors().values(), *fixed_edges], sources, strict=True):
            target.copy_(source)
        self._replay()
        # The next replay overwrites the outputs.
        return Logits(*(part[: len(batch.candidates)].clone() for part in self._outputs))

    def _upload(self, batch: Batch) -> tuple[Batch, torch.Tensor, torch.Tensor]:
        padded, device = pad(batch, self._size), self._device
        piece_edges = attention.edges(padded.lengths, device)
        return padded.to(device), piece_edges, attention.edges(padded.read_counts, device)


def capture(run: Callable[[], Logits], device: torch.device) -> tuple[Callable[[], None], Logits]:
    """A function that repeats the kernels of `run`, and the tensors that they write."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
    stream.wait_stream(torch.cuda.current_stream(device))
    # A capture that fails does not restore the stream by itself.
    with torch.cuda.device(device), torch.cuda.stream(stream):
        for _ in range(3):  # libraries set themselves up on first use, which cannot be captured
            run()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = run()
    return graph.replay, outputs


def pad(batch: Batch, size: int) -> Batch:
    """Fill a batch out to a graph's shape, with windows that have pieces and reads like any other.

    Flash attention would leave a row that is in no window uninitialised.
    """
    windows, reads, pieces = _spare(batch, size)
    lengths, read_counts = _split(pieces, windows), _split(reads, windows)
    starts = len(batch.pieces) + np.cumsum(lengths) - lengths
    steps = np.arange(max(read_counts))
    new_reads = (starts[:, None] + steps)[steps < np.array(read_counts)[:, None]]

    def fill(values: torch.Tensor, rows: int) -> torch.Tensor:
        return torch.cat([values, values.new_zeros(rows - len(values), *values.shape[1:])])

    return Batch(
        fill(batch.pieces, size),
        fill(batch.positions, size),
        batch.lengths + lengths,
        torch.cat([batch.reads, torch.from_numpy(new_reads)]),
        batch.read_counts + read_counts,
        batch.candidates,
        fill(batch.candidate_reads, size // _PIECES_A_READ),
        fill(batch.cut_pieces, size // _PIECES_A_READ),
        fill(batch.cut_features, size // _PIECES_A_READ),
    )


def _spare(batch: Batch, size: int) -> tuple[int, int, int]:
    """The windows, reads and pieces that a batch leaves unused in a graph."""
    return (
        size // _PIECES_A_WINDOW - len(batch.lengths),
        size // _PIECES_A_READ - len(batch.reads),
        size - len(batch.pieces),
    )


def _split(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


def _sample(model: Model, pieces: int, seed: int) -> Batch:
    """Random pieces in windows of uneven length."""
    random = np.random.default_rng(seed)
    edges = np.cumsum([0, 7, 90, *random.integers(3, 400, pieces)])
    edges = np.append(edges[edges < pieces], pieces)
    reads = np.concatenate([np.arange(first, stop, 16) for first, stop in pairwise(edges)])
    ids = random.integers(model.encoder.words.num_embeddings, size=pieces)
    cut_pieces = random.integers(pieces, size=(len(reads), CUTS, 2))
    features = random.integers(1, 200, (len(reads), CUTS, FEATURES))
    features[..., [IS_SPARE, IS_SITE]] = 0  # so that every layout has a logit
    windows = Windows(ids, edges, reads, cut_pieces, features)
    return Batcher(windows).pack(np.arange(len(edges) - 1), _CPU)


def _check(fast: Logits, plain: Logits) -> None:
    """The error is measured against how much the candidates differ from one another."""
    # A sample of the layouts, or they would outweigh the rest.
    got, wanted = (
        torch.column_stack([*logits[:-1], logits.arguments[:, ::100]]).float()
        for logits in (fast, plain)
    )
    error = float((got - wanted).norm() / (wanted - wanted.mean(0)).norm())
    if not error <= _TOLERANCE:  # NaN fails too
        raise ArithmeticError(f"the answers differ from the plain path's by {error:.1%}")
