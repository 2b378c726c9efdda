"""Attention over packed windows. Inputs are [pieces, heads, head size]."""

from collections.abc import Callable
from itertools import accumulate

import torch
from torch.nn.functional import scaled_dot_product_attention

from miner.pcp.batching import to_device

Attend = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


def window_by_window(query_counts: list[int], lengths: list[int], device: torch.device) -> Attend:
    """For CPUs: no padding, and a window's result does not depend on its batch."""

    def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        windows = zip(
            query.split(query_counts), key.split(lengths), value.split(lengths), strict=True
        )
        return torch.cat([_attend(*(part[None] for part in window))[0] for window in windows])

    return attend


def all_at_once(query_counts: list[int], lengths: list[int], device: torch.device) -> Attend:
    """For any GPU. Only attention sees padding, and sorted batches have little."""
    query_rows, is_query = _padding(query_counts)
    key_rows, is_key = _padding(lengths)
    parts = query_rows, key_rows, is_key[:, None, None], is_query.flatten().nonzero()[:, 0]
    query_rows, key_rows, mask, real_rows = (to_device(part, device) for part in parts)

    def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        padded = _attend(query[query_rows], key[key_rows], value[key_rows], mask)
        return padded.flatten(0, 1)[real_rows]

    return attend


def variable_length(query_counts: list[int], lengths: list[int], device: torch.device) -> Attend:
    """For fp16 on GPUs that have flash attention: no padding at all."""
    query_edges, key_edges = edges(query_counts, device), edges(lengths, device)
    return flash(query_edges, key_edges, max(query_counts), max(lengths))


def flash(
    query_edges: torch.Tensor, key_edges: torch.Tensor, most_queries: int, most_keys: int
) -> Attend:
    """The kernel reads the edges on the device, so a captured graph can be given new ones."""
    from torch.nn.attention.varlen import varlen_attn

    def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        mixed = varlen_attn(query, key, value, query_edges, key_edges, most_queries, most_keys)
        assert isinstance(mixed, torch.Tensor)
        return mixed

    return attend


def edges(counts: list[int], device: torch.device) -> torch.Tensor:
    """Each window's first row, then the number of rows."""
    return to_device(torch.tensor([0, *accumulate(counts)], dtype=torch.int32), device)


def _padding(counts: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    """[windows, longest]: packed rows, and which of them are real."""
    sizes = torch.tensor(counts)[:, None]
    steps = torch.arange(max(counts))
    return sizes.cumsum(0) - sizes + torch.minimum(steps, sizes - 1), steps < sizes


def _attend(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None = None
) -> torch.Tensor:
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2)
