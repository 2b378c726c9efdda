"""The README that each model folder carries."""

from pathlib import Path

from miner.pcp.answers import Answer
from miner.pcp.config import PcpConfig
from miner.training.schedule import Schedule

_CARD, _SCORES = "README.md", "\n## Scores on the dev split\n"
LAST_EPOCH_NOTE = "A last epoch on the corpus alone follows, and is kept if it is better on dev."


def write_detector_card(folder: Path, language: str, data: str, scores: dict[str, float]) -> None:
    about = (
        "XGBoost trees that find explicit connectives in raw text, choose their senses and "
        "arguments, and propose sites for implicit relations. Hashed linear models give them word "
        "classes and clause boundaries."
    )
    _write(folder, f"Discourse Miner detector ({language})", about, data, scores)


def write_paper_card(
    folder: Path, language: str, training: str, data: str, scores: dict[str, float]
) -> None:
    about = (
        "XGBoost trees that class every token as O, B or I from verb, word and position features, "
        "as in *Lightweight Connective Detection Using Gradient Boosting*. Verb tags, senses and "
        "arguments come from a copy of another detector, whose card and terms also apply."
    )
    title = f"Discourse Miner detector, paper recipe ({language})"
    _write(folder, title, f"{about}\n\n{training}", data, scores)


def write_pcp_card(
    folder: Path, config: PcpConfig, schedule: Schedule, data: str, scores: dict[str, float]
) -> None:
    about = (
        f"{_weights_note(config, schedule)} It predicts unwritten connectives at masks in running "
        "text, rescores the detector's connectives and senses, and chooses the arguments.\n\n"
        f"Settings: {config.full_layers} full layers; `{schedule}`. The dev split chose the epoch "
        "and fitted the calibration, so its scores are a little high."
    )
    _write(folder, f"Discourse Miner PCP model ({config.language})", about, data, scores)


def write_pair_card(
    folder: Path, config: PcpConfig, schedule: Schedule, data: str, scores: dict[str, float]
) -> None:
    about = (
        f"{_weights_note(config, schedule)} It names the sense of a pair of arguments, as in "
        "*Prompt-based Connective Prediction Method for Fine-grained Implicit Discourse Relation "
        f"Recognition*.\n\nTemplate: `{config.template}`\n\n{answer_table(config.answers)}\n\n"
        f"Settings: `{schedule}`. The dev split chose the epoch."
    )
    _write(folder, f"Discourse Miner pair model ({config.language})", about, data, scores)


def _weights_note(config: PcpConfig, schedule: Schedule) -> str:
    kind = "A LoRA adapter for" if schedule.rank else "What fine-tuning changed in"
    return f"{kind} `{config.encoder.name}`, which has its own licence."


def pretraining_note(pairs: int) -> str:
    return f"Pre-trained on {pairs:,} mined, model-labelled pairs."


def answer_table(answers: list[Answer]) -> str:
    rows = (
        f"\n| {sense} | {', '.join(answer.word for answer in answers if answer.sense == sense)} |"
        for sense in dict.fromkeys(answer.sense for answer in answers)
    )
    return "| Sense | Answers |\n|---|---|" + "".join(rows)


def template_table(results: list[tuple[PcpConfig, dict[str, float]]]) -> str:
    names = list(results[0][1])
    rows = [["Template", *names], ["---"] * (1 + len(names))]
    rows += [[f"`{config.template}`", *map(str, scores.values())] for config, scores in results]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def replace_scores(folder: Path, scores: dict[str, float]) -> None:
    path = folder / _CARD
    if path.is_file():
        path.write_text(path.read_text("utf-8").split(_SCORES)[0] + _score_table(scores), "utf-8")


def _score_table(scores: dict[str, float]) -> str:
    rows = "".join(f"| `{name}` | {value} |\n" for name, value in scores.items())
    return f"{_SCORES}\n| Measure | Percent |\n|---|---|\n{rows}" if scores else ""


def _write(folder: Path, title: str, about: str, data: str, scores: dict[str, float]) -> None:
    sections = [f"# {title}", about, "What it outputs is model-labelled.", "## Data", data.strip()]
    (folder / _CARD).write_text("\n\n".join(sections) + "\n" + _score_table(scores), "utf-8")
