"""Attention for CPUs with AVX-512, where torch's takes a third of an int8 encoder's time.

Each lane of a vector is a query, so softmax needs no work across lanes.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from numba import njit

from miner.detector.vectors import load, store
from miner.pcp.attention import Attend
from miner.pcp.float_vectors import LANES, maximum, multiply_add, power_of_two, repeat

IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512"
_ROWS = 8  # of sums, which would not fit in narrower registers
_QUERIES_A_THREAD = 128


def in_vectors(query_counts: list[int], lengths: list[int], device: torch.device) -> Attend:
    """In fp32, with no gradient. A window's result depends on neither its batch nor the threads."""
    edges = np.cumsum([0, *query_counts]), np.cumsum([0, *lengths])
    threads = min(torch.get_num_threads(), sum(query_counts) // _QUERIES_A_THREAD)

    def attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        result = np.empty(query.shape, np.float32)
        fill = partial(_attend, query.numpy(), key.numpy(), value.numpy(), *edges, result)
        heads = np.arange(query.shape[1])
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, np.array_split(heads, threads)))
        else:
            fill(heads)
        return torch.from_numpy(result)

    return attend


@njit(cache=True, nogil=True)
def _attend(
    query: np.ndarray,
    key: np.ndarray,
    value: np.ndarray,
    query_edges: np.ndarray,
    key_edges: np.ndarray,
    result: np.ndarray,
    heads: np.ndarray,
) -> None:
    size, longest = query.shape[2], np.diff(key_edges).max()
    # Padded, so that the products need no loop for their last rows.
    keys, values = np.zeros((2, longest + _ROWS, size + _ROWS), np.float32)
    queries, mixed = np.zeros((2, size + _ROWS, LANES), np.float32)
    weights, total = np.empty((len(keys), LANES), np.float32), np.empty(LANES, np.float32)
    scale = np.float32(np.log2(np.e) / np.sqrt(size))
    for window in range(len(key_edges) - 1):
        start, length = key_edges[window], key_edges[window + 1] - key_edges[window]
        for head in heads:
            for row in range(length):
                for column in range(size):
                    keys[row, column] = key[np.uint64(start + row), head, column]
                    values[row, column] = value[np.uint64(start + row), head, column]
            for first in range(query_edges[window], query_edges[window + 1], LANES):
                lanes = min(LANES, query_edges[window + 1] - first)
                for lane in range(lanes):
                    for column in range(size):
                        queries[column, lane] = scale * query[np.uint64(first + lane), head, column]
                _multiply(keys, length, size, queries, weights)
                _exponentiate(weights, length, total)
                _multiply(values.T, size, length, weights, mixed)
                for lane in range(lanes):
                    share = np.float32(1) / total[lane]
                    for column in range(size):
                        result[np.uint64(first + lane), head, column] = share * mixed[column, lane]


@njit(cache=True)
def _multiply(left: np.ndarray, rows: int, depth: int, right: np.ndarray, out: np.ndarray) -> None:
    """out[:rows] = left[:rows, :depth] @ right[:depth], with `rows` rounded up."""
    for block in range(-(-rows // _ROWS)):
        row = block * _ROWS
        a = b = c = d = e = f = g = h = repeat(0)
        for step in range(depth):
            vector = load(right, step * LANES)
            a = multiply_add(repeat(left[row, step]), vector, a)
            b = multiply_add(repeat(left[row + 1, step]), vector, b)
            c = multiply_add(repeat(left[row + 2, step]), vector, c)
            d = multiply_add(repeat(left[row + 3, step]), vector, d)
            e = multiply_add(repeat(left[row + 4, step]), vector, e)
            f = multiply_add(repeat(left[row + 5, step]), vector, f)
            g = multiply_add(repeat(left[row + 6, step]), vector, g)
            h = multiply_add(repeat(left[row + 7, step]), vector, h)
        for offset, sums in enumerate((a, b, c, d, e, f, g, h)):
            store(out, (row + offset) * LANES, sums)


@njit(cache=True)
def _exponentiate(scores: np.ndarray, rows: int, total: np.ndarray) -> None:
    """Softmax in base 2 down each lane, but for the division by `total`."""
    highest, sums = load(scores, 0), repeat(0)
    for row in range(rows):
        highest = maximum(highest, load(scores, row * LANES))
    for row in range(rows):
        weight = power_of_two(multiply_add(highest, repeat(-1), load(scores, row * LANES)))
        store(scores, row * LANES, weight)
        sums = multiply_add(weight, repeat(1), sums)
    store(total, 0, sums)
