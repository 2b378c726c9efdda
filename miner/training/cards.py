"""The README that each model folder carries."""

from pathlib import Path

from miner.pcp.config import PcpConfig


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
    folder: Path, config: PcpConfig, schedule: str, data: str, scores: dict[str, float]
) -> None:
    about = (
        f"A LoRA adapter for `{config.encoder}`, which has its own licence. It predicts unwritten "
        "connectives at masks in running text, and rescores the detector's connectives, senses "
        f"and arguments.\n\nSettings: {config.full_layers} full layers; `{schedule}`. The dev "
        "split chose the epoch and fitted the calibration, so its scores are a little high."
    )
    _write(folder, f"Discourse Miner PCP model ({config.language})", about, data, scores)


def _write(folder: Path, title: str, about: str, data: str, scores: dict[str, float]) -> None:
    sections = [f"# {title}", about, "What it outputs is model-labelled.", "## Data", data.strip()]
    if scores:
        rows = "".join(f"\n| `{name}` | {value} |" for name, value in scores.items())
        sections += ["## Scores on the dev split", f"| Measure | Percent |\n|---|---|{rows}"]
    (folder / "README.md").write_text("\n\n".join(sections) + "\n", "utf-8")
