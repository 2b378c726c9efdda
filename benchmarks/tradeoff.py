"""Score each bundled English model, and plot its accuracy against its speed.

    python -m benchmarks.tradeoff GUM SPEED.json --plot FILE.png

SPEED.json is from `benchmarks.cpu --json`.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

from miner import Annotator
from miner.training.readers import read_corpus
from miner.training.scoring import evaluate

MODELS = (("model", "base"), ("model", "small"), ("relations", "explicit"))
MEASURES = {
    "connective_f1": "Connective F1",
    "sense_accuracy": "Sense accuracy",
    "arguments_right": "Arguments right",
    "implicit_f1": "Implicit F1",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("speeds", type=Path)
    parser.add_argument("--plot", type=Path, required=True)
    args = parser.parse_args()
    rows = json.loads(args.speeds.read_bytes())["measurements"]
    speed_of = {row["name"]: row["words_a_second"] for row in rows}
    documents = read_corpus(args.corpus, "test")

    figure, axis = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    results = []
    for option, value in MODELS:
        speed = speed_of[f"`miner run --{option} {value}`"]
        results.append((speed, evaluate(Annotator(**{option: value}), documents)))
        print(value, json.dumps(results[-1][1]))
        axis.axvline(speed, color="lightgrey", zorder=0)
        axis.text(speed, 101, value, ha="center")
    for measure, label in MEASURES.items():
        points = [(speed, scores[measure]) for speed, scores in results if measure in scores]
        axis.plot(*zip(*points, strict=True), "o-", label=label)
    axis.set(xscale="log", ylim=(0, 100), xlabel="Words a second, whole job", ylabel="GDTB test")
    axis.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.65, 0))
    figure.savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
