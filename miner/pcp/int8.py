"""Linear layers in 8-bit integers for CPUs, through oneDNN.

Each row of the input has its own scale, so a window's result does not depend on its batch.
"""

import os
import platform

import numpy as np
import torch
from numba import njit
from torch import nn

from miner.pcp.encoder import Encoder

_ZERO = 128
# oneDNN would keep an entry for each size of batch, and those fragment the heap.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")


def _multiply(
    rows: torch.Tensor, weight: torch.Tensor, scale: torch.Tensor, zero: torch.Tensor
) -> torch.Tensor:
    return torch.ops.onednn.qlinear_pointwise(
        *(rows, 1.0, _ZERO), *(weight, scale, zero), *(None, 1.0, 0, torch.float32, "none", [], "")
    )


def _is_exact(weight_limit: int) -> bool:
    """Whether oneDNN gets a small product right here, with the largest values among its terms."""
    rows = (torch.arange(32 * 64).view(32, 64) * 37 % 255 + 1).to(torch.uint8)
    weight = (torch.arange(48 * 64).view(48, 64) * 29 % weight_limit).to(torch.int8)
    rows[0], weight[0], weight[1] = 255, weight_limit, -weight_limit
    scale = 2.0 ** -(torch.arange(48) % 4)
    try:
        packed = torch.ops.onednn.qlinear_prepack(weight, None)
        product = _multiply(rows, packed, scale, torch.zeros(48, dtype=torch.int64))
    except (AttributeError, RuntimeError):
        return False
    wanted = (rows.double() - _ZERO) @ weight.double().T * scale
    return torch.equal(product.double(), wanted)


def _weight_limit() -> int:
    """The largest weight that this machine can multiply by, or 0 if it should keep to fp32."""
    # On Arm, oneDNN has a fast kernel for these types only in some builds and on some chips.
    # Elsewhere it falls to reference code, which is right but slower than fp32.
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return 0
    # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights could overflow.
    limits = (127, 63) if torch.cpu._is_vnni_supported() else (63,)
    return next(filter(_is_exact, limits), 0)


_WEIGHT_LIMIT = _weight_limit()
AVAILABLE = _WEIGHT_LIMIT > 0


class Int8Linear(nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, input_range: torch.Tensor) -> None:
        """`input_range` holds each input channel's mean, then its largest distance from that."""
        super().__init__()
        # A few input channels are far larger than the rest. Moving their means into the bias and
        # part of their spread into the weights (SmoothQuant) leaves precision for the others.
        mean, spread = input_range
        self._input_mean = mean.clone().numpy()
        self._bias = (bias + weight @ mean).numpy()
        smoothing = ((spread + 0.1 * spread.mean()) / weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        weight = weight * smoothing
        self._input_scale = (1 / smoothing).numpy()
        self._weight_scale = weight.abs().amax(1).clamp(min=1e-8) / _WEIGHT_LIMIT
        self._weight_zero = torch.zeros(len(weight), dtype=torch.int64)
        quantised = (weight / self._weight_scale[:, None]).round().to(torch.int8).contiguous()
        self._weight = torch.ops.onednn.qlinear_prepack(quantised, None)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows, row_scale = _quantise(
            states.detach().contiguous().numpy(), self._input_mean, self._input_scale
        )
        product = _multiply(
            torch.from_numpy(rows), self._weight, self._weight_scale, self._weight_zero
        )
        _rescale(product.numpy(), row_scale, self._bias)
        return product


def quantise_encoder(encoder: Encoder, input_ranges: dict[str, torch.Tensor]) -> None:
    for name, linear in encoder.linears().items():
        encoder.set_submodule(name, Int8Linear(linear.weight, linear.bias, input_ranges[name]))


@njit(cache=True, fastmath=True)
def _quantise(
    states: np.ndarray, mean: np.ndarray, channel_scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.empty(states.shape, np.uint8)
    row_scale = np.empty(len(states), np.float32)
    scaled = np.empty(states.shape[1], np.float32)
    bits = scaled.view(np.int32)
    largest = np.empty(1, np.int32)
    for row in range(len(states)):
        for column in range(len(scaled)):
            scaled[column] = (states[row, column] - mean[column]) * channel_scale[column]
        # Floats of one sign order as their bits do, and the integer maximum vectorises.
        highest = np.int32(0x1000_0000)
        for column in range(len(scaled)):
            highest = max(highest, np.int32(bits[column] & 0x7FFF_FFFF))
        largest[0] = highest
        row_scale[row] = largest.view(np.float32)[0] / np.float32(127)
        inverse = np.float32(1) / row_scale[row]
        for column in range(len(scaled)):
            rows[row, column] = np.int32(scaled[column] * inverse + np.float32(_ZERO + 0.5))
    return rows, row_scale


@njit(cache=True, fastmath=True)
def _rescale(product: np.ndarray, row_scale: np.ndarray, bias: np.ndarray) -> None:
    for row in range(len(product)):
        values, scale = product[row], row_scale[row]
        for column in range(len(bias)):
            values[column] = values[column] * scale + bias[column]
