import numpy as np
import pytest
import torch

from miner.pcp.attention import window_by_window
from miner.pcp.cpu_attention import in_vectors

CPU = torch.device("cpu")


@pytest.mark.parametrize("seed", range(12))
def test_the_kernel_equals_torch_and_ignores_batch_and_threads(seed, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    lengths = random.permutation([1, 8, 17, *random.integers(1, 300, 3)]).tolist()
    counts = [int(random.integers(1, length + 1)) if seed % 2 else length for length in lengths]
    size, sharpness = (64, 32, 26, 5)[seed % 4], (0.1, 1, 30)[seed % 3]
    query = sharpness * torch.randn(sum(counts), 3, size)
    key, value = torch.randn(sum(lengths), 2, 3, size).unbind(1)

    mixed = in_vectors(counts, lengths, CPU)(query, key, value)
    plain = window_by_window(counts, lengths, CPU)(query, key, value)
    torch.testing.assert_close(mixed, plain, atol=2e-4, rtol=0)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    last = query[-counts[-1] :], key[-lengths[-1] :], value[-lengths[-1] :]
    assert torch.equal(in_vectors(counts[-1:], lengths[-1:], CPU)(*last), mixed[-counts[-1] :])
