import platform
import subprocess
import sys

import pytest
import torch

from miner.pcp import int8
from miner.pcp.reader import Reader
from miner.settings import Settings

needs_int8 = pytest.mark.skipif(not int8.AVAILABLE, reason="this machine keeps to fp32")


def test_x86_with_onednn_passes_the_check():
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    assert (is_x86 and torch.backends.mkldnn.is_available()) == int8.AVAILABLE


@needs_int8
def test_a_layer_is_close_to_fp32():
    torch.manual_seed(0)
    linear, states = torch.nn.Linear(96, 40).requires_grad_(False), torch.randn(50, 96) + 3
    input_range = torch.stack([torch.full([96], 3.0), torch.full([96], 4.0)])
    layer = int8.Int8Linear(linear.weight, linear.bias, input_range)
    torch.testing.assert_close(layer(states), linear(states), atol=0.04, rtol=0)


@needs_int8
def test_a_kernel_that_overflows_gets_smaller_weights(monkeypatch):
    def saturating(rows, packed, scale, zero):
        weight = packed.to_dense().T.float()
        pairs = (rows[:, None] * weight).unflatten(2, (-1, 2)).sum(3).clamp(-32768, 32767)
        return (pairs.sum(2) - 128 * weight.sum(1)) * scale

    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: True)
    monkeypatch.setattr(int8, "_multiply", saturating)
    assert int8._weight_limit() == 63


def refuse(*_):
    raise RuntimeError("could not create a primitive descriptor")


@pytest.mark.parametrize("kernel", [refuse, lambda *_: torch.zeros(32, 48)])
def test_a_missing_or_wrong_kernel_is_not_used(monkeypatch, kernel):
    monkeypatch.setattr(int8, "_multiply", kernel)
    assert int8._weight_limit() == 0


def test_arm_keeps_to_fp32(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(int8, "AVAILABLE", int8._weight_limit() > 0)
    model = Reader.load(Settings().model_folder(), "cpu").model
    assert not any(isinstance(part, int8.Int8Linear) for part in model.modules())


def test_memory_does_not_grow_with_each_new_size_of_batch():
    """In a process of its own, since oneDNN sizes its cache once."""
    script = """
import psutil, random, torch
from miner.pcp import int8
if int8.AVAILABLE:
    torch.set_num_threads(1)
    shapes = (64, 768), (64, 1536), (64, 3072), (3072, 32)
    layers = {
        int8.Int8Linear(torch.ones(out, width), torch.ones(out), torch.ones(2, width)): width
        for width, out in shapes
    }
    for rows in random.Random(0).sample(range(600, 1024), 200):
        for layer, width in layers.items():
            layer(torch.ones(rows, width))
        print(psutil.Process().memory_info().rss)
"""
    sizes = list(map(int, subprocess.check_output([sys.executable, "-c", script]).split()))
    if not sizes:
        pytest.skip("this machine has no int8 kernels")
    assert max(sizes) - max(sizes[:50]) < 100e6
