"""A model in training, in full or through LoRA, and saving only what training changed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from miner.errors import MinerError
from miner.pcp import int8
from miner.pcp.batching import Batch, Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import ARCHITECTURES, load_language_model
from miner.pcp.model import ADAPTER_FILE, Model, PairModel, PcpModel
from miner.pcp.windows import Windows
from miner.training.schedule import Schedule

_PIECES_FOR_RANGES = 5000


class Trainee:
    """`windows` is typical input, which shows the range of values that int8 must cover."""

    def __init__(self, config: PcpConfig, schedule: Schedule, windows: Windows) -> None:
        torch.manual_seed(schedule.seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = _new_model(config, in_full=not schedule.rank).eval().to(self.device)
        batcher = Batcher(windows)
        sample = batcher.shuffled(_PIECES_FOR_RANGES, np.random.default_rng(schedule.seed))[0]
        self._sample = [batcher.pack(group, self.device) for group in batcher.by_length(1, sample)]
        self._input_ranges = {}
        if schedule.rank:
            self._input_ranges = _measure_input_ranges(self.model.encoder, self._sample)
            _add_lora(self.model.encoder, schedule, self._input_ranges)
        elif self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
            for name, linear in self.model.encoder.linears().items():
                self.model.encoder.set_submodule(name, _Bf16Linear(linear))
        self.parameters = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self._originals = {
            name: value.detach().to("cpu", copy=True)
            for name, value in self.parameters.items()
            if "lora_" not in name and not self._is_new_head(name)
        }

    def _is_new_head(self, name: str) -> bool:
        return isinstance(self.model, PcpModel) and name.startswith("heads.")

    @torch.no_grad()
    def save(self, folder: Path) -> None:
        ranges = self._input_ranges or _measure_input_ranges(self.model.encoder, self._sample)
        tensors = {f"{name}.input_range": value.half() for name, value in ranges.items()}
        for name, value in self.parameters.items():
            if name in self._originals:
                tensors |= _in_8_bits(f"{name}.change", value.cpu() - self._originals[name])
            elif value.ndim == 2:  # a low-rank factor, or a new head's matrix
                tensors |= _in_8_bits(name.removeprefix("encoder."), value)
            else:
                tensors[name] = value.half()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ADAPTER_FILE).write_bytes(save({n: v.cpu() for n, v in tensors.items()}))


def _in_8_bits(name: str, values: torch.Tensor) -> dict[str, torch.Tensor]:
    """Each line along the longer side has its own step, so rounding loses almost nothing."""
    step = values.abs().amax(int(np.argmax(values.shape)), keepdim=True).clamp(min=1e-12) / 127
    return {name: (values / step).round().to(torch.int8), f"{name}.step": step}


class _Bf16Linear(nn.Linear):
    """Trains with bf16 products. Autocast would also take attention, which bf16 slows on a CPU."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=self.training):
            return super().forward(states).float()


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
        rows = states.flatten(0, -2)
        changed = self.frozen(rows).addmm_(rows @ self.lora_down.T, self.lora_up.T)
        return changed.unflatten(0, states.shape[:-1])


def _add_lora(encoder: Any, schedule: Schedule, input_ranges: dict[str, torch.Tensor]) -> None:
    linears = {name: part for name, part in encoder.named_modules() if isinstance(part, nn.Linear)}
    depths = {name: int([*re.findall(r"\d+", name), 0][0]) for name in linears}
    frozen = min(schedule.frozen_layers, max(depths.values()) // 2)  # a shallow one needs them all
    for name, linear in linears.items():
        is_int8 = int8.AVAILABLE and linear.weight.is_cpu and name in input_ranges
        layer: nn.Module = _FrozenInt8(linear, input_ranges[name]) if is_int8 else linear
        if depths[name] >= frozen:
            layer = _Adapted(layer, linear.out_features, linear.in_features, schedule.rank)
        encoder.set_submodule(name, layer.to(linear.weight.device))
    for layer in list(encoder.layers)[:frozen]:
        layer.dropout = nn.Identity()


def _new_model(config: PcpConfig, in_full: bool) -> Model:
    """A model that starts out answering as the masked language model would."""
    source = load_language_model(config.encoder.folder())
    if config.template:
        if not source.has_head:
            raise MinerError(
                f"{config.encoder.name} lacks a language model's head. Use a masked language model."
            )
        return PairModel(source, config).requires_grad_(in_full)
    if source.config.model_type not in ARCHITECTURES:
        raise MinerError(
            f"{config.encoder.name} is a {source.config.model_type}. "
            "Use a RoBERTa or a BERT, or --recipe paper."
        )
    model = PcpModel.from_language_model(source, config)
    model.encoder.requires_grad_(in_full)
    model.encoder.words.requires_grad_(False)  # they would be most of the saved file

    heads = model.heads
    heads.transform.requires_grad_(in_full or not source.has_head)
    vocabulary, vectors = config.vocabulary(), source.get_output_embeddings().weight
    with torch.no_grad():
        for row, answer in enumerate(config.answers):
            # A mask may open a sentence, so the capitalised word counts too.
            piece = vocabulary.answer_piece(answer.word)
            capital = vocabulary.piece_of(answer.word.title()) or piece
            heads.answers.weight[row] = vectors[[piece, capital]].mean(0)
        for part in heads.answers.bias, heads.explicit.weight:
            part.zero_()
    return model


@torch.no_grad()
def _measure_input_ranges(encoder: Any, batches: Iterable[Batch]) -> dict[str, torch.Tensor]:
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
