"""A RoBERTa or BERT encoder over packed windows, whose top layers do only what is read."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from miner.errors import MinerError
from miner.pcp import attention
from miner.pcp.batching import Batch

ARCHITECTURES = ("roberta", "xlm-roberta", "bert")
_DROPOUT = 0.1


class Layer(nn.Module):
    def __init__(self, source: Any, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.attended = source.attention.self.query, source.attention.output.dense
        self.up, self.down = source.intermediate.dense, source.output.dense
        self.first_norm, self.last_norm = source.attention.output.LayerNorm, source.output.LayerNorm
        key, value = source.attention.self.key, source.attention.self.value
        self.key_value = nn.Linear(key.in_features, 2 * key.out_features, device="meta")
        self.key_value.weight = nn.Parameter(torch.cat([key.weight, value.weight]))
        self.key_value.bias = nn.Parameter(torch.cat([key.bias, value.bias]))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(
        self, states: torch.Tensor, context: torch.Tensor, attend: attention.Attend
    ) -> torch.Tensor:
        """Update `states` by attending to `context`. In a full layer they are the same."""
        key, value = self.key_value(context).unflatten(1, (2, self.heads, -1)).unbind(1)
        mixed = attend(self.query(states).unflatten(1, (self.heads, -1)), key, value).flatten(1)
        states = self.first_norm(states + self.dropout(self.attended(mixed)))
        change = self.down(nn.functional.gelu(self.up(states)))
        return self.last_norm(states + self.dropout(change))


class Encoder(nn.Module):
    """Above `full_layers`, only the pieces that are read move on; the rest stay as context.

    That costs a quarter of a full layer, and the masks still pass through every layer, so the
    language model's head keeps its meaning. With one such layer the result is exact.
    """

    def __init__(self, source: Any, full_layers: int) -> None:
        super().__init__()
        embeddings, config = source.embeddings, source.config
        self.words, self.norm = embeddings.word_embeddings, embeddings.LayerNorm
        # RoBERTa numbers positions from after its padding id.
        first = 0 if config.model_type == "bert" else config.pad_token_id + 1
        places = embeddings.position_embeddings.weight[first:]
        self.places = nn.Embedding.from_pretrained(
            places + embeddings.token_type_embeddings.weight[0]
        )
        self.layers = nn.ModuleList(
            Layer(layer, config.num_attention_heads) for layer in source.encoder.layer
        )
        self.full_layers = full_layers
        self.width = config.hidden_size
        self.attention = attention.window_by_window

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """The top states of the pieces that are read, and the last full layer's of all pieces."""
        positions = batch.positions.clamp(max=self.places.num_embeddings - 1)
        context = self.norm(self.words(batch.pieces) + self.places(positions))
        attend = self.attention(batch.lengths, batch.lengths, context.device)
        layers = list(self.layers)
        for layer in layers[: self.full_layers]:
            context = layer(context, context, attend)
        attend = self.attention(batch.read_counts, batch.lengths, context.device)
        states = context[batch.reads]
        for layer in layers[self.full_layers :]:
            states = layer(states, context.index_copy(0, batch.reads, states), attend)
        return states, context

    def linears(self) -> dict[str, nn.Linear]:
        return {name: part for name, part in self.named_modules() if isinstance(part, nn.Linear)}


def load_language_model(folder: Path) -> Any:
    """If the files lack a head, as a sentence encoder's do, it is random and `has_head` false."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, loading = transformers.AutoModelForMaskedLM.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise MinerError(f"{folder} is not a masked language model: {reason}") from None
    model.has_head = not loading["missing_keys"]
    return model


def layer_count(folder: Path) -> int:
    import transformers

    try:
        return transformers.AutoConfig.from_pretrained(folder).num_hidden_layers
    except (OSError, ValueError, AttributeError):
        raise MinerError(f"{folder} has no encoder's config.json. Pass a model's folder.") from None
