"""Does pre-training on mined pairs help a language model to classify implicit relations?

    python jobs/proof.py 'TEXT/*.parquet' GUM WORK [--split dev]

It mines the text's explicit relations and exports them. It then fine-tunes a small masked
language model on GDTB: as it is, after masked-word pre-training on the mined pairs, and after
pre-training on their masked connectives. WORK keeps the finished steps, so a rerun goes on.
"""

import argparse
import copy
import json
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from miner.classifier import PairClassifier
from miner.cli.main import main as miner
from miner.pcp.config import PcpConfig
from miner.pcp.prompts import Pairs
from miner.pcp.windows import Windows
from miner.training.adapter import Trainee
from miner.training.cloze import read_cloze
from miner.training.loop import Phase, Validation, train
from miner.training.pair_examples import Masked, as_columns, gold_pairs, prompted, with_answers
from miner.training.pair_scores import score_pairs, summary
from miner.training.pairs import PairRecipe, pair_configs, validate_on
from miner.training.readers import read_corpus
from miner.training.schedule import Schedule

PRETRAINING = Schedule(epochs=1, learning_rate=5e-4, rank=0, batch_windows=48)
# By the share of GDTB's labels. Chosen on dev, with no pre-training.
FINE_TUNING = {
    1.0: Schedule(epochs=3, learning_rate=1e-4, rank=0, batch_windows=32),
    0.1: Schedule(epochs=6, learning_rate=1e-4, rank=0, batch_windows=16),
}
SEEDS = (0, 1, 2)


def masked_words(pairs: Pairs, config: PcpConfig) -> Masked:
    """The pairs with their connectives written in, and 15% of the pieces masked, as in BERT."""
    vocabulary, random = config.vocabulary(), np.random.default_rng(0)
    rows = zip(pairs["arg1"], pairs["connective"], pairs["arg2"], strict=True)
    encoded = vocabulary([f"{arg1.rstrip('.')} {word} {arg2}" for arg1, word, arg2 in rows])
    pieces = np.concatenate([[vocabulary.opening, *ids, vocabulary.closing] for ids in encoded])
    is_word = ~np.isin(pieces, [vocabulary.opening, vocabulary.closing])
    reads = np.flatnonzero(is_word & (random.random(len(pieces)) < 0.15))
    targets, fate = pieces[reads], random.random(len(reads))
    pieces[reads] = np.select(
        [fate < 0.8, fate < 0.9], [vocabulary.mask, random.permutation(targets)], targets
    )
    edges = np.cumsum([0, *(len(ids) + 2 for ids in encoded)])
    return Masked(Windows.with_masks(pieces, edges, reads), targets)


def pretrained(lessons: Masked | None, config: PcpConfig, dev: Validation) -> Trainee:
    trainee = Trainee(config, PRETRAINING, dev.windows)
    if lessons is not None:
        print(f"Pre-training on {len(lessons.windows.pieces):,} tokens", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            train(config, [Phase([lessons], PRETRAINING)], dev, Path(folder), print, trainee)
    return trainee


def mine_and_export(text: str, work: Path) -> Path:
    mined, cloze = str(work / "mined"), work / "cloze"
    if not cloze.exists():
        run = ["run", text, "-o", mined, "--relations", "explicit"]
        if miner(run) or miner(["export", mined, "-o", str(cloze), "--format", "cloze"]):
            raise SystemExit(1)
    return cloze / "train.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", help="a file, folder or glob to mine")
    parser.add_argument("corpus", type=Path, help="GUM")
    parser.add_argument("work", type=Path)
    parser.add_argument("--encoder", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--pairs", type=int, default=60_000, help="to pre-train on")
    parser.add_argument("--split", default="test", help="the split that is scored")
    args = parser.parse_args()

    documents = read_corpus(args.corpus, "train")
    recipe = PairRecipe(args.encoder, PRETRAINING, templates=["1"], answers="pdtb3")
    (config,) = pair_configs(recipe, documents, "en")
    dev = validate_on(read_corpus(args.corpus, "dev"), config)
    gold = gold_pairs(documents, config)
    scored = gold_pairs(read_corpus(args.corpus, args.split), config)
    pairs, answers = read_cloze(mine_and_export(args.text, args.work), config.answers)
    pairs = {name: texts[: args.pairs] for name, texts in pairs.items()}  # an export is shuffled
    conditions = {
        "None": None,
        "Masked words": masked_words(pairs, config),
        "Mined connectives": prompted(pairs, answers[: args.pairs], config),
    }

    def fine_tuned_scores(trainee: Trainee, share: float, seed: int) -> dict[str, float]:
        chosen = np.random.default_rng(seed).permutation(len(gold))[: round(share * len(gold))]
        lessons = prompted(*with_answers([gold[at] for at in chosen], config), config)
        phase = Phase([lessons], replace(FINE_TUNING[share], seed=seed))
        with tempfile.TemporaryDirectory() as folder:
            train(config, [phase], dev, Path(folder), print, copy.deepcopy(trainee))
            readings = PairClassifier(folder).read(as_columns(scored))
        return summary(score_pairs(scored, readings, config.answers))

    lines = ["| Pre-training | Labels | Level-2 accuracy | By seed |", "|---|--:|--:|---|"]
    for name, lessons in conditions.items():
        encoder = Path(args.encoder).name
        saved = args.work / f"{name} {encoder} {args.pairs} {args.split}.json"
        if not saved.exists():
            trainee = pretrained(lessons, config, dev)
            runs = {s: [fine_tuned_scores(trainee, s, seed) for seed in SEEDS] for s in FINE_TUNING}
            saved.write_text(json.dumps(runs))
        for share, scores in json.loads(saved.read_bytes()).items():
            each = [run["level_2_accuracy"] for run in scores]
            mean = f"{statistics.mean(each):.1f} ± {statistics.stdev(each):.1f}"
            lines.append(f"| {name} | {float(share):.0%} | {mean} | {', '.join(map(str, each))} |")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
