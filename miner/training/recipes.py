"""From a corpus on disk to a detector's folder with its card."""

from collections.abc import Callable
from math import prod
from pathlib import Path

from miner.annotator import Annotator
from miner.errors import MinerError
from miner.text.language import Language
from miner.training import cards, importance, paper
from miner.training.connective_scores import score_connectives
from miner.training.detector import train_detector
from miner.training.job import Job
from miner.training.presets import Experiment, Parameters
from miner.training.scoring import evaluate, format_scores
from miner.training.self_labelling import label_passages


def build_detector(job: Job, teacher: str, report: Callable[[str], None]) -> None:
    train, dev, treebanks = job.read_for_trees()
    language, notes, taught = Language.load(job.language), [job.data_note(train)], []
    if passages := job.passages():
        report(f"The teacher is labelling {len(passages):,} passages")
        taught = label_passages(passages, Annotator("all", language.code, teacher))
        notes.append(job.unlabelled_note(passages, Path(teacher).name))
    report(f"Training on {len(train)} documents")
    train_detector(train, treebanks, language, taught).save(job.output)
    scores = {}
    if dev:
        scores = evaluate(Annotator("explicit", language.code, detector=job.output), dev)
        report(format_scores(scores))
    cards.write_detector_card(job.output, language.code, "\n\n".join(notes), scores)


def build_paper_detector(
    job: Job, base_folder: str | None, experiment: Experiment, report: Callable[[str], None]
) -> None:
    grid = experiment.grid()
    base = job.load_detector(base_folder)
    if base.labeller is not None:
        raise MinerError(f"{base_folder} is from the paper recipe. Pass the detector it builds on.")
    train, dev, _ = job.read()
    tokens = paper.label_tokens(train, base)
    report(tokens.distribution())
    parameters = Parameters(**{name: values[0] for name, values in grid.items()})
    if experiment.search:
        report(f"Searching {prod(map(len, grid.values()))} settings, over 3 folds of documents")
        results = {}
        for parameters, f1 in paper.search(tokens, grid, experiment.weighted):
            report(f"F1 {f1:5.1f}  {parameters}")
            results[parameters] = f1
        parameters = max(results, key=results.__getitem__)
    settings = f"{'weighted' if experiment.weighted else 'unweighted'} loss, {parameters}"
    report(f"Training on {len(train)} documents: {settings}")
    labeller = paper.fit_labeller(tokens, parameters, experiment.weighted)
    detector = paper.with_labeller(base, labeller)
    detector.save(job.output)

    shares = importance.feature_importance(labeller)
    importance.write_plot(shares, job.output)
    table = importance.importance_table(shares)
    report(table)
    scores = score_connectives(detector, dev)[0].scores() if dev else {}
    if scores:
        report(f"On the dev split:\n{format_scores(scores)}")
    about = (
        f"Settings: {settings}.\n\n## Feature importance\n\n{table}\n\n"
        f"![Feature importance]({importance.PLOT_FILE})"
    )
    cards.write_paper_card(job.output, base.language.code, about, job.data_note(train), scores)
