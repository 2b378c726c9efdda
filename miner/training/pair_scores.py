"""Score a pair model on gold arguments, as the PCP paper does."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from miner.pcp.answers import Answer
from miner.pcp.decisions import Readings
from miner.senses import CONLL16, at_level, inventory
from miner.training.answer_sets import SETS
from miner.training.pair_examples import GoldPair
from miner.training.scoring import f1_scores, percent

# The model's best word may be no answer at all, and that counts as wrong.
_OTHER = Answer("(other)", "(other)", "(other)")
_DEPTHS = {"level_1": 1, "level_2": 2, "conll": 3}


@dataclass(frozen=True)
class Level:
    """The pairs that have a gold sense at one level. A right one counts under its prediction."""

    confusion: Counter[tuple[str, str]]  # gold, predicted
    words: dict[str, Counter[str]]  # the answer words predicted for each gold sense

    def senses(self) -> dict[str, dict[str, float]]:
        rows = {}
        for sense in sorted(self.words):
            gold = self.words[sense].total()
            predicted = sum(count for key, count in self.confusion.items() if key[1] == sense)
            scores = f1_scores("", self.confusion[sense, sense], predicted, gold)
            rows[sense] = {"pairs": gold, **{name[1:]: value for name, value in scores.items()}}
        return rows

    def scores(self, name: str) -> dict[str, float]:
        right = sum(self.confusion[sense, sense] for sense in self.words)
        f1s = [row["f1"] for row in self.senses().values()]
        return {
            f"{name}_accuracy": percent(right, self.confusion.total()),
            f"{name}_macro_f1": round(sum(f1s) / len(f1s), 1),
        }


def level_names(answers: list[Answer]) -> list[str]:
    """From the coarsest level to the finest that the answers can tell apart."""
    scheme = inventory(answer.sense for answer in answers)
    return ["level_1"] + ["level_2"] * (scheme != "top level") + ["conll"] * ("CoNLL" in scheme)


def score_pairs(
    pairs: list[GoldPair], readings: Readings, answers: list[Answer]
) -> dict[str, Level]:
    predicted = [[*answers, _OTHER][index] for index in readings.answers.argmax(1)]
    scheme = inventory(answer.sense for answer in answers)
    # The field leaves the rarest of PDTB-2's senses out of its scores.
    listed = {"conll": CONLL16, "level_2": SETS["pdtb2"] if scheme == "PDTB-2" else None}
    levels = {}
    for name in level_names(answers):
        depth, level = _DEPTHS[name], Level(Counter(), defaultdict(Counter))
        for pair, answer in zip(pairs, predicted, strict=True):
            gold = [at_level(sense, depth) for sense in pair.senses if depth != 2 or "." in sense]
            gold = [sense for sense in gold if sense in (listed.get(name) or gold)]
            if gold:
                sense = at_level(answer.sense, depth)
                truth = sense if sense in gold else gold[0]
                level.confusion[truth, sense] += 1
                level.words[truth][answer.word] += 1
        if level.confusion:
            levels[name] = level
    return levels


def summary(levels: dict[str, Level]) -> dict[str, float]:
    return {m: value for name, level in levels.items() for m, value in level.scores(name).items()}


def as_json(levels: dict[str, Level]) -> dict[str, Any]:
    details = {}
    for name, level in levels.items():
        details[name] = {
            sense: row
            | {"predicted_senses": {p: n for (g, p), n in level.confusion.items() if g == sense}}
            | {"predicted_words": dict(level.words[sense].most_common())}
            for sense, row in level.senses().items()
        }
    return summary(levels) | details


def format_level(level: Level) -> str:
    """Each sense's scores and predicted words, then the confusion matrix."""
    lines = [f"{'':<46}{'Pairs':>5}{'P':>7}{'R':>7}{'F1':>7}  Predicted words"]
    for number, (sense, row) in enumerate(level.senses().items(), 1):
        pairs, *scores = row.values()
        words = ", ".join(f"{word} {count}" for word, count in level.words[sense].most_common())
        figures = "".join(f"{score:7.1f}" for score in scores)
        lines.append(f"{number:>2} {sense:<43}{pairs:>5}{figures}  {words}")
    senses = sorted(level.words)
    header = "".join(f"{number:>5}" for number in range(1, len(senses) + 1))
    lines += ["", f"{'Gold down, predicted across':<46}{header} else"]
    for number, sense in enumerate(senses, 1):
        counts = [level.confusion[sense, predicted] for predicted in senses]
        counts.append(level.words[sense].total() - sum(counts))
        lines.append(f"{number:>2} {sense:<43}" + "".join(f"{count or '.':>5}" for count in counts))
    return "\n".join(lines)
