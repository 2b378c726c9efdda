"""How far `confidence` can be trusted: precision against yield, and a reliability plot.

python -m benchmarks.confidence CORPUS [--split test] [--plot FILE.png]
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from miner import Annotator
from miner.training.readers import read_corpus
from miner.training.scoring import gold_count, judge

THRESHOLDS = (0, 0.3, 0.5, 0.7, 0.8, 0.9)
_FEWEST_IN_A_BIN = 15


def draw(axis, label, confidence, right):
    bins = np.minimum(confidence * 10, 9).astype(int)
    full = [bins == index for index in range(10) if (bins == index).sum() >= _FEWEST_IN_A_BIN]
    stated, observed = ([values[rows].mean() for rows in full] for values in (confidence, right))
    axis.plot(stated, observed, "o-", label=label)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    documents = read_corpus(args.corpus, args.split)
    figure, axes = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")

    print("| Rows | " + " | ".join(f"≥ {threshold}" for threshold in THRESHOLDS) + " |")
    print("|---|" + "--:|" * len(THRESHOLDS))
    for relations, kinds in ("explicit", ["explicit"]), ("all", ["explicit", "implicit"]):
        verdicts = judge(documents, Annotator(relations)([item.text for item in documents]))
        for kind in kinds:
            label = f"{kind}, {'trees alone' if relations == 'explicit' else 'default'}"
            rows = [verdict for verdict in verdicts if verdict.type == kind]
            confidence, right = np.array([(row.confidence, row.sense) for row in rows]).T
            kept = [right[confidence >= threshold] for threshold in THRESHOLDS]
            gold = gold_count(documents, kind)
            cells = [f"{k.mean():.0%} / {k.sum() / gold:.0%}" if len(k) else "" for k in kept]
            print(f"| {label} | " + " | ".join(cells) + " |")
            draw(axes[0], label, confidence, right)
            if kind == "explicit":
                found = [(row.argument_confidence, row.arguments) for row in rows if row.found]
                draw(axes[1], label, *np.array(found).T)

    for axis, column in zip(axes, ("confidence", "argument_confidence"), strict=True):
        axis.plot([0, 1], [0, 1], ":", color="grey")
        axis.set(xlabel=column, ylabel="share of rows that are right", xlim=(0, 1), ylim=(0, 1))
        axis.legend(frameon=False)
    if args.plot:
        figure.savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
