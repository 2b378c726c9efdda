"""The encoder with its heads, and the adapter file that training adds to a hub model."""

from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import nn

from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import Encoder, load_language_model

ADAPTER_FILE = "adapter.safetensors"
_POINTER_SIZE = 32


class Logits(NamedTuple):
    """One row per candidate. Sites use `answers`; connectives use the next two."""

    answers: torch.Tensor
    connective: torch.Tensor
    senses: torch.Tensor
    arguments: torch.Tensor  # per choice: a correction to the trees' logit


class Heads(nn.Module):
    def __init__(self, width: int, config: PcpConfig) -> None:
        super().__init__()
        # The language model's own head, cut down to the answer words.
        self.transform = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.answers = nn.Linear(width, len(config.answers))
        self.explicit = nn.Linear(width, 1 + len(config.explicit_senses))
        self.edge_queries = nn.Linear(width, 4 * _POINTER_SIZE)
        self.edge_keys = nn.Linear(width, 4 * _POINTER_SIZE)
        self.dropout = nn.Dropout(0.2)

    def forward(self, states: torch.Tensor, context: torch.Tensor, edges: torch.Tensor) -> Logits:
        explicit = self.explicit(self.dropout(states))
        queries = self.edge_queries(self.dropout(states)).unflatten(1, (4, -1))
        keys = self.edge_keys(context).unflatten(1, (4, -1))
        keys = keys[edges, torch.arange(4, device=edges.device)]
        pointer = (queries[:, None] * keys).sum((2, 3)) / _POINTER_SIZE**0.5
        return Logits(
            self.answers(self.transform(states)), explicit[:, 0], explicit[:, 1:], pointer
        )


class PcpModel(nn.Module):
    def __init__(self, encoder: Encoder, config: PcpConfig) -> None:
        super().__init__()
        self.encoder, self.heads = encoder, Heads(encoder.width, config)

    def forward(self, batch: Batch) -> Logits:
        states, context = self.encoder(batch)
        kind = self.heads.answers.weight.dtype
        states = states[batch.candidate_reads]
        return self.heads(states.to(kind), context.to(kind), batch.argument_edges)


@torch.no_grad()
def load_model(folder: Path, config: PcpConfig) -> tuple[PcpModel, dict[str, torch.Tensor]]:
    """The fp32 model with its adapter merged, and the input range of each linear layer."""
    source = load_language_model(config.encoder_folder()).base_model
    model = PcpModel(Encoder(source, config.full_layers), config).requires_grad_(False).eval()
    adapter = {name: value.float() for name, value in load_file(folder / ADAPTER_FILE).items()}
    model.heads.load_state_dict(
        {name: adapter[f"heads.{name}"] for name in model.heads.state_dict()}
    )
    linears = model.encoder.linears()
    for name, linear in linears.items():
        if f"{name}.lora_up" in adapter:
            linear.weight.addmm_(adapter[f"{name}.lora_up"], adapter[f"{name}.lora_down"])
    return model, {name: adapter[f"{name}.input_range"] for name in linears}
