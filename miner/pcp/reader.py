"""Run the model over windows on one device, in the fastest precision that keeps the answers."""

from pathlib import Path

import numpy as np
import torch

from miner.errors import MinerError
from miner.pcp import attention, cpu_attention, gpu, int8
from miner.pcp.argument_head import IMPOSSIBLE
from miner.pcp.batching import Batch, Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings
from miner.pcp.layouts import KEPT
from miner.pcp.model import Logits, Model, load_model
from miner.pcp.windows import Windows

_CPU_BUDGET, _GPU_BUDGET = 1024, 65536  # pieces a batch: the CPU's caches, the GPU's launch cost
_CPU = torch.device("cpu")


class Reader:
    def __init__(self, model: Model, device: str) -> None:
        self.device = torch.device(device)
        self.model = model.to(self.device)
        is_gpu = self.device.type == "cuda"
        self.budget = _GPU_BUDGET if is_gpu else _CPU_BUDGET
        model.encoder.attention = attention.all_at_once if is_gpu else attention.window_by_window
        self._is_half = next(model.parameters()).dtype == torch.float16
        self.graphs: list[gpu.Graph] = []
        if self._is_half and len(model.encoder.layers) and gpu.has_flash(self.device):
            self.graphs = gpu.speed_up(model, self.device)

    @classmethod
    def load(cls, folder: Path, device: str, exact: bool = False) -> "Reader":
        """fp16 on CUDA and int8 on CPUs that torch has oneDNN for; fp32 if `exact`."""
        model, input_ranges = load_model(folder, PcpConfig.load(folder))
        if not exact and device.startswith("cuda"):
            return cls(model.half(), device)
        reader = cls(model, device)
        if not exact and int8.AVAILABLE:
            int8.quantise_encoder(model.encoder, input_ranges)
            model.heads.double()  # in fp32, the last digit would depend on the size of the batch
            if cpu_attention.IS_FASTER:
                model.encoder.attention = cpu_attention.in_vectors
        return reader

    @torch.inference_mode()
    def __call__(self, windows: Windows) -> Readings:
        """`windows` must have at least one candidate."""
        batcher = Batcher(windows)
        pending = batcher.by_length(self.budget, batcher.useful)[::-1]
        rows: list[np.ndarray] = []
        results = []  # left on the device, so that batches queue up without waiting
        while pending:
            group = pending.pop()
            try:
                batch = batcher.pack(group, _CPU)
                results.append(_condensed(self._answer(batch)))
                rows.append(batch.candidates)
            except torch.OutOfMemoryError:
                if len(group) == 1:
                    raise
                self.budget //= 2
                pending = batcher.by_length(self.budget, np.concatenate([group, *pending]))[::-1]
        order = np.argsort(np.concatenate(rows))
        parts = zip(*results, strict=True)
        readings = Readings(*(torch.cat(part).cpu().numpy()[order] for part in parts))
        if self._is_half and any(np.isnan(part).any() for part in readings):
            raise MinerError("This model's numbers overflow in fp16. Run it on a CPU.")
        return readings

    def _answer(self, batch: Batch) -> Logits:
        graph = next((graph for graph in self.graphs if graph.fits(batch)), None)
        return graph(batch) if graph else self.model(batch.to(self.device))


def _condensed(logits: Logits) -> tuple[torch.Tensor, ...]:
    """The fields of Readings. Only the likeliest layouts leave the device."""
    *others, arguments = (part.float() for part in logits)
    best, layouts = arguments.topk(min(KEPT, arguments.shape[1]))
    probabilities = arguments.softmax(1).gather(1, layouts) * (best > IMPOSSIBLE)
    return *others, layouts, probabilities
