"""The encoder with its heads, and the adapter file that training adds to a hub model."""

import copy
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from torch import nn
from transformers.modeling_outputs import BaseModelOutput

from miner.pcp.argument_head import ArgumentHead
from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import ARCHITECTURES, Encoder, load_language_model
from miner.pcp.plain_encoder import PlainEncoder

ADAPTER_FILE = "adapter.safetensors"


class Logits(NamedTuple):
    """One row per candidate. Sites use `answers`; connectives use the next two."""

    answers: torch.Tensor
    connective: torch.Tensor
    senses: torch.Tensor
    arguments: torch.Tensor  # one for each of miner.pcp.layouts.LAYOUTS


class Heads(nn.Module):
    def __init__(self, width: int, config: PcpConfig) -> None:
        super().__init__()
        # The language model's own head, cut down to the answer words.
        self.transform = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        self.answers = nn.Linear(width, len(config.answers))
        self.explicit = nn.Linear(width, 1 + len(config.explicit_senses))
        self.arguments = ArgumentHead(width)
        self.dropout = nn.Dropout(0.2)

    def forward(self, states: torch.Tensor, context: torch.Tensor, batch: Batch) -> Logits:
        explicit = self.explicit(self.dropout(states))
        arguments = self.arguments(states, context, batch.cut_pieces, batch.cut_features)
        return Logits(
            self.answers(self.transform(states)), explicit[:, 0], explicit[:, 1:], arguments
        )


class PcpModel(nn.Module):
    def __init__(self, encoder: Encoder, config: PcpConfig) -> None:
        super().__init__()
        self.encoder, self.heads = encoder, Heads(encoder.width, config)

    @classmethod
    def from_language_model(cls, source: Any, config: PcpConfig) -> "PcpModel":
        model = cls(Encoder(source.base_model, config.full_layers), config)
        head = source.cls if source.config.model_type == "bert" else source.lm_head
        dense, _, norm = model.heads.transform
        for ours in dense, norm:
            theirs = next(part for part in head.modules() if isinstance(part, type(ours)))
            ours.load_state_dict(theirs.state_dict())
        return model

    def forward(self, batch: Batch) -> Logits:
        states, context = self.encoder(batch)
        kind = self.heads.answers.weight.dtype
        states = states[batch.candidate_reads]
        return self.heads(states.to(kind), context.to(kind), batch)


class _Given(nn.Module):
    def forward(self, *_: Any, inputs_embeds: Any, **__: Any) -> BaseModelOutput:
        return BaseModelOutput(inputs_embeds)


class PairModel(nn.Module):
    """The masked language model itself, with its head run only where it is read."""

    def __init__(self, source: Any, config: PcpConfig) -> None:
        super().__init__()
        is_known = source.config.model_type in ARCHITECTURES
        body = source.base_model
        self.encoder: Any = Encoder(body, config.full_layers) if is_known else PlainEncoder(body)
        # Each architecture builds its head in its own way. Without its body, the model is its head.
        setattr(source, source.base_model_prefix, _Given())
        self.heads = source
        self.answer_pieces = nn.Buffer(torch.tensor(config.answer_pieces()), persistent=False)

    def vocabulary_logits(self, batch: Batch) -> torch.Tensor:
        states = self.encoder(batch)[0][batch.candidate_reads].to(self.heads.dtype)
        return self.heads(inputs_embeds=states[None]).logits[0]

    def forward(self, batch: Batch) -> Logits:
        """`answers` has one more column, for the best other word. The rest have none."""
        logits = self.vocabulary_logits(batch)
        other = logits.index_fill(1, self.answer_pieces, -torch.inf).amax(1, keepdim=True)
        answers = torch.cat([logits[:, self.answer_pieces], other], 1)
        return Logits(answers, answers[:, :0], answers[:, :0], answers[:, :0])


Model = PcpModel | PairModel


@torch.no_grad()
def load_model(folder: Path, config: PcpConfig) -> tuple[Model, dict[str, torch.Tensor]]:
    """The fp32 model with its adapter merged, and the input range of each int8 layer.

    An adapter holds low-rank factors, or each trained parameter's change, and any new heads.
    """
    source = load_language_model(config.encoder.folder())
    model: Model = (PairModel if config.template else PcpModel.from_language_model)(source, config)
    model.requires_grad_(False).eval()
    adapter = load_file(folder / ADAPTER_FILE)
    for name in [name.removesuffix(".step") for name in adapter if name.endswith(".step")]:
        adapter[name] = adapter[name] * adapter.pop(f"{name}.step")  # from 8 bits a value
    for name, parameter in model.named_parameters():
        layer = name.removeprefix("encoder.").removesuffix(".weight")
        if name in adapter:
            parameter.copy_(adapter[name])
        elif f"{name}.change" in adapter:
            parameter.add_(adapter[f"{name}.change"])
        elif f"{layer}.lora_up" in adapter:
            parameter.addmm_(*(adapter[f"{layer}.lora_{part}"] for part in ("up", "down")))
    model.heads = copy.deepcopy(model.heads)  # untied, so that it can have its own precision
    return model, {name: adapter[f"{name}.input_range"].float() for name in model.encoder.linears()}
