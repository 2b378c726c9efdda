"""LoRA: train low-rank changes to a frozen encoder, and save only those."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from torch import nn

from miner.errors import MinerError
from miner.pcp import int8
from miner.pcp.batching import Batch
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import Encoder, load_language_model
from miner.pcp.model import ADAPTER_FILE, PcpModel
from miner.pcp.windows import load_tokenizer


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: torch.Tensor, forth: nn.Module, back: nn.Module) -> Any:
        context.back = back
        return forth(states)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        return context.back(gradients[0]), None, None


class _FrozenInt8(nn.Module):
    """A frozen layer that multiplies in int8 both ways, as mining on a CPU does going forward."""

    def __init__(self, linear: nn.Linear, input_range: torch.Tensor) -> None:
        super().__init__()
        weight = linear.weight
        self.forth = int8.Int8Linear(weight, linear.bias, input_range)
        unsmoothed = torch.stack([torch.zeros(len(weight)), weight.abs().amax(1)])
        self.back = int8.Int8Linear(weight.T, torch.zeros(linear.in_features), unsmoothed)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return _Int8Product.apply(states, self.forth, self.back)


class _Adapted(nn.Module):
    def __init__(self, frozen: nn.Module, outputs: int, inputs: int, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.lora_down = nn.Parameter(torch.empty(rank, inputs).uniform_(-1, 1) / inputs**0.5)
        self.lora_up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.frozen(states).addmm_(states @ self.lora_down.T, self.lora_up.T)


def add_adapter(
    encoder: Encoder, rank: int, frozen_layers: int, input_ranges: dict[str, torch.Tensor]
) -> None:
    for name, linear in encoder.linears().items():
        is_int8 = int8.AVAILABLE and linear.weight.is_cpu
        layer: nn.Module = _FrozenInt8(linear, input_ranges[name]) if is_int8 else linear
        if int(name.split(".")[1]) >= frozen_layers:
            layer = _Adapted(layer, linear.out_features, linear.in_features, rank)
        encoder.set_submodule(name, layer.to(linear.weight.device))
    for layer in list(encoder.layers)[:frozen_layers]:
        layer.dropout = nn.Identity()


def new_model(config: PcpConfig) -> PcpModel:
    """A model that starts out answering as the masked language model would."""
    folder = config.encoder_folder()
    source = load_language_model(folder)
    model = PcpModel(Encoder(source.base_model, config.full_layers), config)
    model.encoder.requires_grad_(False)

    heads = model.heads
    head = source.cls if source.config.model_type == "bert" else source.lm_head
    dense, norm = (
        next(part for part in head.modules() if isinstance(part, kind))
        for kind in (nn.Linear, nn.LayerNorm)
    )
    heads.transform[0].load_state_dict(dense.state_dict())
    heads.transform[2].load_state_dict(norm.state_dict())
    heads.transform.requires_grad_(False)
    tokenizer = load_tokenizer(folder)
    vectors = source.get_output_embeddings().weight
    with torch.no_grad():
        for row, answer in enumerate(config.answers):
            heads.answers.weight[row] = vectors[_answer_pieces(tokenizer, answer.word)].mean(0)
        for part in heads.answers.bias, heads.explicit.weight, *heads.edge_queries.parameters():
            part.zero_()
    return model


def _answer_pieces(tokenizer: Tokenizer, word: str) -> list[int]:
    """A mask may open a sentence, so the capitalised word counts too."""
    forms = [
        tokenizer.encode(f" {form}", add_special_tokens=False).ids for form in (word, word.title())
    ]
    if len(forms[0]) != 1:
        raise MinerError(f"The answer {word!r} is not one token for this encoder. Use another.")
    return [ids[0] for ids in forms if len(ids) == 1]


@torch.no_grad()
def measure_input_ranges(encoder: Encoder, batches: Iterable[Batch]) -> dict[str, torch.Tensor]:
    """Each linear layer's input range, as Int8Linear takes it."""
    seen: defaultdict[str, list[torch.Tensor]] = defaultdict(list)

    def record(name: str, _: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        seen[name].append(torch.stack([inputs[0].mean(0), *inputs[0].aminmax(dim=0)]))

    linears = encoder.linears().items()
    hooks = [linear.register_forward_pre_hook(partial(record, name)) for name, linear in linears]
    for batch in batches:
        encoder(batch)
    for hook in hooks:
        hook.remove()
    ranges = {}
    for name, summaries in seen.items():
        stacked = torch.stack(summaries)
        mean = stacked[:, 0].mean(0)
        # Rounded as they are saved, so that mining quantises as training did.
        ranges[name] = torch.stack([mean, (stacked - mean).abs().amax((0, 1))]).half().float()
    return ranges


def save_adapter(model: PcpModel, input_ranges: dict[str, torch.Tensor], folder: Path) -> None:
    tensors = {name: value for name, value in model.encoder.named_parameters() if "lora" in name}
    tensors |= dict(model.heads.named_parameters("heads"))
    halved = {name: value.detach().half().cpu() for name, value in tensors.items()}
    halved |= {f"{name}.input_range": value.half().cpu() for name, value in input_ranges.items()}
    (folder / ADAPTER_FILE).write_bytes(save(halved))
