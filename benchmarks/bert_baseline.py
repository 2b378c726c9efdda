"""The detector paper's BERT baseline beside its trees: exact-span scores and inference time.

    python -m benchmarks.bert_baseline TEST.conllu --train TRAIN.conllu [--encoder NAME]
    python -m benchmarks.bert_baseline TEST.conllu --detector DIR    # no training: time alone

Both models label the same tokens and sentences, found in raw text, and are scored and timed as
`miner evaluate` does it, on one core. The paper trains with "the default parameters", so the
defaults here are those of transformers' Trainer. It averages four runs; see --seed.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
import transformers
from tqdm import tqdm

from miner.detector.model import Detector
from miner.detector.paper import CLASSES, OUTSIDE, decode
from miner.errors import MinerError
from miner.settings import Settings
from miner.text.language import Language
from miner.text.segments import Segments, segment
from miner.training.connective_scores import score_connectives, score_finder, to_spans
from miner.training.corpus import Span
from miner.training.paper import fit_labeller, label_tokens, with_labeller
from miner.training.readers import read_corpus

_IGNORE = -100  # the label that transformers leaves out of the loss
_MOST_PIECES = 512
_INFERENCE_BATCH = 16
_SORTED_BATCHES = 50  # training sorts this many batches by length at a time, to save padding


class Row(NamedTuple):
    """A sentence, or a part of one that is too long for the encoder."""

    pieces: list[int]
    tokens: list[int]  # per piece: the token that it opens, or -1


class TokenClassifier:
    """Classes each token as O, B or I by its first piece."""

    def __init__(self, encoder: str, language: Language, device: str) -> None:
        self.language, self.device = language, device
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, add_prefix_space=True)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            encoder, num_labels=len(CLASSES), dtype=torch.float32
        ).to(device)

    def fit(
        self, texts: list[str], labels: np.ndarray, epochs: int, rate: float, batch_size: int
    ) -> None:
        rows = self._read(texts)[1]
        batches = [batch for _ in range(epochs) for batch in _shuffled(rows, batch_size)]
        optimiser = torch.optim.AdamW(self.model.parameters(), rate, weight_decay=0, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, 0, len(batches))
        self.model.train()
        for batch in tqdm(batches, "training", disable=None):
            inputs, tokens = self._pad(batch)
            targets = torch.as_tensor(np.where(tokens < 0, _IGNORE, labels[tokens]))
            self.model(**inputs, labels=targets.to(self.device)).loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        self.model.eval()

    @torch.inference_mode()
    def find(self, texts: list[str]) -> list[set[Span]]:
        segments, rows = self._read(texts)
        labels = np.full(len(segments.sentence), OUTSIDE)
        for batch in _by_length(rows, _INFERENCE_BATCH):
            inputs, tokens = self._pad(batch)
            classes = self.model(**inputs).logits.argmax(2).cpu().numpy()
            labels[tokens[tokens >= 0]] = classes[tokens >= 0]
        return to_spans(segments, np.column_stack(decode(labels, segments.sentence)), len(texts))

    def _read(self, texts: list[str]) -> tuple[Segments, list[Row]]:
        segments = segment(pa.array(texts, pa.large_string()), self.language)
        tokens, edges = segments.tokens, segments.sentence_starts.tolist()
        places = zip(segments.document[segments.sentence], tokens.start, tokens.end, strict=True)
        words = [texts[text][start:end] for text, start, end in places]
        encoded = self.tokenizer(
            [words[first:stop] for first, stop in pairwise(edges)],
            is_split_into_words=True,
            truncation=True,
            max_length=_MOST_PIECES,
            return_overflowing_tokens=True,
        )
        rows = []
        for row, sentence in enumerate(encoded["overflow_to_sample_mapping"]):
            opened = [
                -1 if word in (None, previous) else edges[sentence] + word
                for previous, word in pairwise([None, *encoded.word_ids(row)])
            ]
            rows.append(Row(encoded["input_ids"][row], opened))
        return segments, rows

    def _pad(self, batch: list[Row]) -> tuple[transformers.BatchEncoding, np.ndarray]:
        pieces = {"input_ids": [row.pieces for row in batch]}
        inputs = self.tokenizer.pad(pieces, padding_side="right", return_tensors="pt")
        longest = inputs["input_ids"].shape[1]
        tokens = [row.tokens + [-1] * (longest - len(row.tokens)) for row in batch]
        return inputs.to(self.device), np.array(tokens)


def _by_length(rows: list[Row], size: int) -> list[list[Row]]:
    rows = sorted(rows, key=lambda row: len(row.pieces))
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def _shuffled(rows: list[Row], size: int) -> list[list[Row]]:
    parts = torch.randperm(len(rows)).split(_SORTED_BATCHES * size)
    batches = [batch for part in parts for batch in _by_length([rows[at] for at in part], size)]
    return [batches[at] for at in torch.randperm(len(batches))]


def compare(args: argparse.Namespace) -> None:
    test = read_corpus(args.test, "test")
    settings = Settings("explicit", args.language, detector=args.detector)
    settings.check()
    trees = Detector.load(settings.detector_folder())
    if args.detector and trees.labeller is None:
        raise MinerError(f"{args.detector} is not from `miner train detector --recipe paper`.")
    torch.manual_seed(args.seed)
    bert = TokenClassifier(args.encoder, trees.language, args.device)
    if args.train:
        train = read_corpus(args.train, "train")
        tokens = label_tokens(train, trees)
        if trees.labeller is None:
            trees = with_labeller(trees, fit_labeller(tokens))
        texts = [document.text for document in train]
        bert.fit(texts, tokens.labels, args.epochs, args.learning_rate, args.batch_size)

    torch.set_num_threads(1)
    print("| Model | Precision | Recall | F1 | Inference seconds |\n|---|--:|--:|--:|--:|")

    def show(name: str, scores: list, seconds: float) -> None:
        print(f"| {name}", *scores, f"{seconds:.2f} |", sep=" | ")

    breakdown, seconds = score_finder(bert.find, test)
    scores = list(breakdown.scores().values()) if args.train else ["untrained"] * 3
    show(f"{args.encoder} on {args.device}", scores, seconds)
    if trees.labeller is not None:
        trees.labeller.booster.set_param({"nthread": 1})
        breakdown, seconds = score_connectives(trees, test)
        show("The paper's trees on cpu", list(breakdown.scores().values()), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("test", type=Path, help="a file or a corpus folder")
    parser.add_argument("--train", type=Path, help="without it, the encoder is only timed")
    parser.add_argument("--detector", help="the paper's trees, to save training them on --train")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    parser.add_argument("--language", default="en")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--learning-rate", type=float, default=5e-5)
    parser.add_argument("--batch-size", type=int, default=8, help="sentences")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        compare(parser.parse_args())
    except MinerError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
