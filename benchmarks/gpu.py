"""Time the encoder on a GPU beside the pair prompt, and check its fp16 answers against fp32.

    python -m benchmarks.gpu [--text TEXT.parquet] [--random-weights] [--trees DIR] [--json FILE]

It needs no Ray. With --random-weights it needs no network or cached model either; the
answers then mean nothing, and pieces per word differ a little from the real tokenizer's.

It also times the detector paper's trees, on CUDA too if `xgboost` is installed in place of
`xgboost-cpu`.
"""

import argparse
import json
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
import xgboost

from benchmarks.pair_prompt import TEMPLATE, PairPrompt
from benchmarks.timing import Measurement, batches, count_words, first_words, report, timed
from miner.detector.decisions import choose_senses
from miner.detector.model import Detector
from miner.detector.paper import BEGIN, CLASSES, Labeller
from miner.pcp import attention
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings, softmax
from miner.pcp.hub import Source
from miner.pcp.reader import Reader
from miner.pcp.windows import Windows
from miner.senses import at_level
from miner.settings import Settings
from miner.stages import EncoderStage, Proposed, TreeStage, fetch_encoder
from miner.training.connective_scores import find_parts
from miner.training.corpus import Document
from miner.training.paper import feature_matrix, fit_labeller, label_tokens

SAMPLE = Path(__file__).parents[1] / "jobs" / "sample"
PLAIN, TUNED = "plain pair prompt", "tuned pair prompt"
CPU_TREES = "the paper's trees, one core"
_BATCH_WORDS = 150_000
_STAND_IN_WORDS, _STAND_IN_NOISE = 5000, 0.1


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
    replace(pcp, encoder=Source(str(folder / "encoder"))).save(folder / "model")
    return Settings(model=str(folder / "model"))


def windows_of(proposed: Proposed) -> Windows:
    assert proposed.windows is not None
    return proposed.windows


def site_senses(settings: Settings, proposed: Proposed, readings: Readings) -> np.ndarray:
    """The level-2 sense at each site."""
    senses = [answer.sense for answer in PcpConfig.load(settings.model_folder()).answers]
    is_site = proposed.proposals.candidates.anchors.entry < 0
    answer, _ = choose_senses(softmax(readings.answers[is_site]), senses)
    return np.array([at_level(senses[index], 2) for index in answer])


def describe(settings: Settings, fast: Reader, proposed: Proposed) -> dict[str, object]:
    """Which fast paths passed their checks, and how often the senses are those of fp32."""
    exact = Reader.load(settings.model_folder(), str(fast.device), exact=True)
    one, other = (
        site_senses(settings, proposed, read(windows_of(proposed))) for read in (fast, exact)
    )
    return {
        "flash_attention": fast.model.encoder.attention is attention.variable_length,
        "captured_graphs": len(fast.graphs),
        "sites_that_agree_with_fp32": round(float(np.mean(one == other)), 4),
    }


def stand_in_trees(detector: Detector, texts: list[str]) -> Labeller:
    """The paper's settings, fitted to the bundled detector's labels. Noise makes the trees grow."""
    texts = first_words(list(islice(cycle(texts), _STAND_IN_WORDS)), _STAND_IN_WORDS)
    found = zip(texts, find_parts(detector, texts), strict=True)
    documents = [Document("", text, marked=tuple(sorted(spans))) for text, spans in found]
    tokens = label_tokens(documents, detector)
    random = np.random.default_rng(0)
    is_noise = random.random(len(tokens.labels)) < _STAND_IN_NOISE
    tokens.labels[is_noise] = random.choice(CLASSES, is_noise.sum())
    return fit_labeller(tokens)


def measure_trees(
    folder: Path | None, texts: list[str], device: str
) -> tuple[list[Measurement], dict[str, object]]:
    """Prediction alone, from ready features. On CUDA, that includes copying them there."""
    detector = Detector.load(Settings().detector_folder())
    labeller = Labeller.load(folder) if folder else stand_in_trees(detector, texts)
    booster = labeller.booster

    def predict(matrix: np.ndarray) -> np.ndarray:
        # A new DMatrix each time, since the booster remembers its answers for an old one.
        return booster.predict(xgboost.DMatrix(matrix), validate_features=False).argmax(1)

    def time_on(name: str, texts: list[str], baseline: str = "") -> Measurement:
        matrix = feature_matrix(texts, detector, labeller)
        predict(matrix[:100])  # warm up
        seconds, outputs, tokens = timed(
            lambda: (int((predict(matrix) == BEGIN).sum()), len(matrix))
        )
        return Measurement(name, seconds, count_words(texts), tokens, outputs, baseline)

    booster.set_param({"nthread": 1})
    rows = [time_on(CPU_TREES, first_words(texts, _BATCH_WORDS))]
    if device == "cpu":
        verdict = "not timed: --device is cpu"
    elif not xgboost.build_info()["USE_CUDA"]:
        verdict = "not timed: this XGBoost has no CUDA. Replace xgboost-cpu with xgboost."
    else:
        sample = feature_matrix(first_words(texts, _STAND_IN_WORDS), detector, labeller)
        on_cpu = predict(sample)
        booster.set_param({"device": device, "nthread": 0})
        agreed = np.mean(predict(sample) == on_cpu)
        # Where XGBoost finds no GPU, it only warns and goes on with the CPU.
        if json.loads(booster.save_config())["learner"]["generic_param"]["device"] == "cpu":
            verdict = "not timed: XGBoost sees no GPU"
        else:
            rows.append(time_on("The paper's trees on CUDA", texts, CPU_TREES))
            verdict = f"{agreed:.2%} of labels are the CPU's"
    leaves = np.mean([tree.count("leaf=") for tree in booster.get_dump()])
    trees = f"{folder or 'stand-ins'}, with {leaves:.0f} leaves a tree"
    return rows, {"trees": trees, "trees_on_cuda": verdict}


def measure(
    settings: Settings, texts: list[str], device: str
) -> tuple[list[Measurement], dict[str, object]]:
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
        windows = [windows_of(trees(column)) for column in columns]
        return sum(len(item.reads) for item in windows), sum(len(item.pieces) for item in windows)

    def encode(proposed: list[Proposed]) -> tuple[int, int]:
        relations = sum(len(encoder(item).relations) for item in proposed)
        return relations, sum(len(windows_of(item).pieces) for item in proposed)

    def both(columns: list[pa.Array]) -> tuple[int, int]:
        return encode(list(map(trees, columns)))

    add("Trees and windows, one core", propose, columns, words)
    add("Encoder", encode, list(map(trees, columns)), words)
    add("Both in turn, one core", both, columns, words, f"{PLAIN}; {TUNED}")
    return rows, describe(settings, encoder.reader, trees(columns[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--text", type=Path, help="Parquet; by default the project's sample")
    parser.add_argument("--words", type=int, default=2_000_000, help="the text repeats to fill it")
    parser.add_argument("--random-weights", action="store_true")
    parser.add_argument("--trees", type=Path, help="from --recipe paper; by default stand-ins")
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
        rows, encoder_facts = measure(settings, texts, args.device)
    tree_rows, tree_facts = measure_trees(args.trees, texts, args.device)
    facts = {
        "device": "cpu" if args.device == "cpu" else torch.cuda.get_device_name(args.device),
        "weights": "random" if args.random_weights else "bundled",
    }
    report(rows + tree_rows, facts | encoder_facts | tree_facts, args.json)


if __name__ == "__main__":
    main()
