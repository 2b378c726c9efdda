"""Attention over packed windows. Inputs are [pieces, heads, head size]."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import scaled_dot_product_attention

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
    """For GPUs: one kernel a layer. Only attention sees padding, and sorted batches have little."""
    query_rows, is_query = _padding(query_counts)
    key_rows, is_key = _padding(lengths)
    to_device = partial(torch.Tensor.to, device=device, non_blocking=True)
    real_rows = to_device(is_query.flatten().nonzero()[:, 0])
    query_rows, key_rows, mask = map(to_device, (query_rows, key_rows, is_key[:, None, None]))

    def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        padded = _attend(query[query_rows], key[key_rows], value[key_rows], mask)
        return padded.flatten(0, 1)[real_rows]

    return attend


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
