"""Any masked language model's encoder, as transformers runs it: padded, and in full."""

from typing import Any

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from miner.pcp.batching import Batch


class PlainEncoder(nn.Module):
    """Stands in for `Encoder` with architectures that it does not know."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.source, self.layers = source, nn.ModuleList()

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        windows = list(batch.pieces.split(batch.lengths))
        padding = self.source.config.pad_token_id or 0
        pieces = pad_sequence(windows, batch_first=True, padding_value=padding)
        is_real = pad_sequence([torch.ones_like(ids) for ids in windows], batch_first=True)
        context = self.source(input_ids=pieces, attention_mask=is_real)[0][is_real.bool()]
        return context[batch.reads], context

    def linears(self) -> dict[str, nn.Linear]:
        """None of its layers is run in int8."""
        return {}
