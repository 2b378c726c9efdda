"""The PCP paper's method as a baseline: one prompt for each adjacent pair of sentences."""

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
import transformers

from miner.pcp.encoder import load_language_model
from miner.text.language import Language
from miner.text.segments import segment

TEMPLATE = "Arg1: {}. Arg2: {}.</s></s>The conjunction between Arg1 and Arg2 is <mask>."
_LONGEST_SENTENCE = 600  # characters, which keeps the mask inside the encoder's reach


def prompts(texts: list[str]) -> list[str]:
    segments = segment(pa.array(texts, pa.large_string()), Language.load("en"))
    edges, tokens = segments.sentence_starts, segments.tokens
    spans = zip(segments.document, tokens.start[edges[:-1]], tokens.end[edges[1:] - 1], strict=True)
    sentences = [texts[text][a:b].rstrip(".")[:_LONGEST_SENTENCE] for text, a, b in spans]
    earlier = np.flatnonzero(np.diff(segments.paragraph) == 0)
    return [TEMPLATE.format(sentences[at], sentences[at + 1]) for at in earlier]


class PairPrompt:
    """Plain is fp32, in text order, with the vocabulary head.

    Tuned is int8 on a CPU and fp16 on a GPU, sorted by token count, with no head.
    """

    def __init__(self, encoder: Path, tuned: bool, device: str = "cpu") -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        self.tuned, self.device = tuned, device
        self.batch_size = 16 if not tuned else 8 if device == "cpu" else 256
        model = load_language_model(encoder).eval()
        if tuned and device == "cpu":
            with warnings.catch_warnings(action="ignore"):  # torch has deprecated this int8
                model = torch.ao.quantization.quantize_dynamic(model.base_model, {torch.nn.Linear})
        elif tuned:
            model = model.base_model.half()
        self.model = model.to(device)

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> tuple[int, int]:
        """The number of pairs answered, and of encoder tokens without padding."""
        if not (pairs := prompts(texts)):
            return 0, 0
        encoded = self.tokenizer(pairs, truncation=True, max_length=512)["input_ids"]
        if self.tuned:
            encoded.sort(key=len)
        answers = []
        for first in range(0, len(encoded), self.batch_size):
            rows = {"input_ids": encoded[first : first + self.batch_size]}
            batch = self.tokenizer.pad(rows, return_tensors="pt")
            masks = (batch["input_ids"] == self.tokenizer.mask_token_id).int().argmax(1)
            output = self.model(**batch.to(self.device))[0]
            answers.append(output[torch.arange(len(masks)), masks].argmax(1))
        return len(torch.cat(answers).cpu()), sum(map(len, encoded))
