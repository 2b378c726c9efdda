"""Time the encoder on a GPU beside the pair prompt, and check its fp16 answers against fp32.

    python -m benchmarks.gpu [--text TEXT.parquet] [--random-weights] [--json FILE]

It needs no Ray. With --random-weights it needs no network or cached model either; the
answers then mean nothing, and pieces per word differ a little from the real tokenizer's.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
import transformers

from benchmarks.pair_prompt import TEMPLATE, PairPrompt
from benchmarks.timing import Measurement, batches, count_words, first_words, report, timed
from miner.detector.decisions import choose_senses
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import softmax
from miner.pcp.reader import Reader
from miner.senses import at_level
from miner.settings import Settings
from miner.stages import EncoderStage, Proposed, TreeStage, fetch_encoder

SAMPLE = Path(__file__).parents[1] / "jobs" / "sample"
PLAIN, TUNED = "plain pair prompt", "tuned pair prompt"
_BATCH_WORDS = 150_000


def random_model(folder: Path, texts: list[str]) -> Settings:
    """The bundled adapter on a seeded roberta-base, with pieces learned from the texts."""
    torch.manual_seed(0)
    config = transformers.RobertaConfig(max_position_embeddings=514, type_vocab_size=1)
    transformers.RobertaForMaskedLM(config).save_pretrained(folder / "encoder")
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    blank = transformers.RobertaTokenizer(dict(zip(specials, range(5), strict=True)), [])
    tokenizer = blank.train_new_from_iterator(
        [*texts, TEMPLATE], config.vocab_size, show_progress=False
    )
    tokenizer.save_pretrained(folder / "encoder")
    shutil.copytree(Settings().model_folder(), folder / "model")
    pcp = PcpConfig.load(folder / "model")
    replace(pcp, encoder=str(folder / "encoder")).save(folder / "model")
    return Settings(model=str(folder / "model"))


def agreement(settings: Settings, fast: Reader, proposed: Proposed) -> float:
    """The share of sites at which the fast precision and fp32 give the same level-2 sense."""
    folder = settings.model_folder()
    senses = [answer.sense for answer in PcpConfig.load(folder).answers]
    is_site = proposed.proposals.candidates.anchors.entry < 0
    chosen = []
    for reader in fast, Reader.load(folder, str(fast.device), exact=True):
        answer, _ = choose_senses(softmax(reader(proposed.windows).answers[is_site]), senses)
        chosen.append([at_level(senses[index], 2) for index in answer])
    return round(float(np.mean([one == other for one, other in zip(*chosen, strict=True)])), 4)


def measure(settings: Settings, texts: list[str], device: str) -> tuple[list[Measurement], float]:
    """The baselines tokenise as they go, so only the last row is compared with them."""
    rows = []

    def add(name: str, work: Callable, inputs: list, words: int, baseline: str = "") -> None:
        work(inputs[:1])  # warm up
        seconds, outputs, tokens = timed(lambda: work(inputs))
        rows.append(Measurement(name, seconds, words, tokens, outputs, baseline))

    encoder_folder, words = fetch_encoder(settings), count_words(texts)
    few = first_words(texts, words // 10)
    add(PLAIN, PairPrompt(encoder_folder, False, device), few, count_words(few))
    add(TUNED, PairPrompt(encoder_folder, True, device), texts, words, PLAIN)

    trees, encoder = TreeStage(settings), EncoderStage(settings, device)
    columns = list(batches(texts, _BATCH_WORDS))

    def propose(columns: list[pa.Array]) -> tuple[int, int]:
        windows = [trees(column).windows for column in columns]
        return sum(len(item.reads) for item in windows), sum(len(item.pieces) for item in windows)

    def encode(proposed: list[Proposed]) -> tuple[int, int]:
        relations = sum(len(encoder(item).relations) for item in proposed)
        return relations, sum(len(item.windows.pieces) for item in proposed)

    def both(columns: list[pa.Array]) -> tuple[int, int]:
        return encode(list(map(trees, columns)))

    add("Trees and windows, one core", propose, columns, words)
    add("Encoder", encode, list(map(trees, columns)), words)
    add("Both in turn, one core", both, columns, words, f"{PLAIN}; {TUNED}")
    return rows, agreement(settings, encoder.reader, trees(columns[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--text", type=Path, help="Parquet; by default the project's sample")
    parser.add_argument("--words", type=int, default=2_000_000, help="the text repeats to fill it")
    parser.add_argument("--random-weights", action="store_true")
    parser.add_argument("--device", default="cuda", help="cpu checks int8 in place of fp16")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    if args.device != "cpu" and not torch.cuda.is_available():
        raise SystemExit("torch sees no GPU. Run this on a GPU machine, or pass --device cpu.")
    if args.text:
        source = pq.read_table(args.text)["text"].to_pylist()
    else:
        source = [path.read_text() for path in sorted(SAMPLE.iterdir())]
    texts = first_words(list(islice(cycle(source), args.words)), args.words)
    with tempfile.TemporaryDirectory() as folder:
        settings = random_model(Path(folder), source) if args.random_weights else Settings()
        rows, agreed = measure(settings, texts, args.device)
    facts = {
        "device": "cpu" if args.device == "cpu" else torch.cuda.get_device_name(args.device),
        "weights": "random" if args.random_weights else "bundled",
        "sites_that_agree_with_fp32": agreed,
    }
    report(rows, facts, args.json)


if __name__ == "__main__":
    main()
