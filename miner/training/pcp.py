"""Train a mining model: unwritten connectives at masks, and a second opinion on the trees."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from miner.errors import MinerError
from miner.pcp.answers import MINING_ANSWERS
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings, decide
from miner.pcp.encoder import layer_count
from miner.pcp.hub import Source
from miner.rows import to_table
from miner.settings import Settings
from miner.stages import load_reader
from miner.training import cards
from miner.training.calibration import calibrate
from miner.training.cloze import in_running_text, read_cloze
from miner.training.corpus import Document
from miner.training.detector import train_detector
from miner.training.distillation import label_with_teacher
from miner.training.examples import Examples, Labelled, build_examples
from miner.training.job import Job
from miner.training.loop import PRETRAINING, Phase, Scores, Validation, train
from miner.training.schedule import Schedule
from miner.training.scoring import format_scores, judge, summarise

_MEASURES = ("connective_f1", "sense_accuracy", "arguments_right", "implicit_f1")
_PROPOSAL_FOLDS = 4
_LAST_RATE = 0.3  # of the learning rate, in the epoch that follows a teacher's labels
_FULL_SHARE = 0.6  # of the layers, by default


@dataclass(frozen=True)
class MiningRecipe:
    encoder: str
    schedule: Schedule
    cloze_files: list[Path]
    detector: str | None
    full_layers: int | None
    teacher: str  # labels the job's unlabelled text


def build_pcp(job: Job, recipe: MiningRecipe, report: Callable[[str], None]) -> None:
    documents, dev, treebanks = job.read_for_trees()
    job.require(dev)
    detector, source = job.load_detector(recipe.detector), Source.find(recipe.encoder)
    language, layers = detector.language, layer_count(source.folder())
    full_layers = recipe.full_layers or min(round(_FULL_SHARE * layers), layers - 1)
    if not 0 <= full_layers < layers:
        raise MinerError(f"The encoder has {layers} layers. Pass fewer to --full-layers.")
    config = PcpConfig(source, language.code, full_layers, MINING_ANSWERS, detector.senses)
    notes = [job.data_note(documents)]

    phases, schedule = [], recipe.schedule
    if cloze := [read_cloze(path, config.answers) for path in recipe.cloze_files]:
        parts = [in_running_text(pairs, answers, config, language) for pairs, answers in cloze]
        phases.append(Phase(parts, replace(schedule, epochs=1), PRETRAINING))
        notes.append(cards.pretraining_note(sum(len(answers) for _, answers in cloze)))

    examples: list[Labelled] = []
    # The trees are too sure of text that they were trained on, so each part of it is
    # proposed by trees that did not see it.
    for fold in range(_PROPOSAL_FOLDS):
        report(f"Proposing sites: part {fold + 1} of {_PROPOSAL_FOLDS}")
        others = [item for at, item in enumerate(documents) if at % _PROPOSAL_FOLDS != fold]
        unseeing = train_detector(others, treebanks, language)
        examples.append(build_examples(documents[fold::_PROPOSAL_FOLDS], unseeing, config))
    if passages := job.passages():
        teacher = _teacher_folder(recipe.teacher, config)
        taught = label_with_teacher(passages, detector, teacher, config, report)
        last = replace(schedule, epochs=1, learning_rate=_LAST_RATE * schedule.learning_rate)
        phases += [Phase(examples + taught, schedule), Phase(examples, last, "corpus-only epoch")]
        notes.append(f"{job.unlabelled_note(passages, teacher.name)} {cards.LAST_EPOCH_NOTE}")
    else:
        phases.append(Phase(examples, schedule))

    validation = validate_on(dev, build_examples(dev, detector, config), config)
    scores = train(config, phases, validation, job.output, report)
    report(format_scores(scores))
    cards.write_pcp_card(job.output, config, schedule, "\n\n".join(notes), scores)
    job.finish()


def recalibrate(job: Job, model: str, detector: str | None, report: Callable[[str], None]) -> None:
    """Copy a mining model, with the weights that mix it with this detector fitted afresh."""
    settings = Settings("all", job.language_code, model, detector)
    settings.check()
    if settings.is_pair_model:
        raise MinerError(f"{model} is a pair model, which has no calibration.")
    folder, (_, dev, _) = settings.model_folder(), job.read()
    job.require(dev)
    config = PcpConfig.load(folder)
    validation = validate_on(dev, build_examples(dev, job.load_detector(detector), config), config)
    scores, calibrated = validation.judge(load_reader(folder, None)(validation.windows))
    report(format_scores(scores))
    if folder.resolve() != job.output.resolve():
        shutil.copytree(folder, job.output, dirs_exist_ok=True)
    calibrated.save(job.output)
    cards.replace_scores(job.output, scores)


def _teacher_folder(name: str, student: PcpConfig) -> Path:
    folder = Settings(model=name).model_folder()
    teacher = PcpConfig.load(folder)
    if (teacher.answers, teacher.explicit_senses) != (student.answers, student.explicit_senses):
        raise MinerError(
            f"The teacher {name} has other answers or senses than the new model. "
            "Pass a mining model that was trained with the same detector."
        )
    return folder


def validate_on(documents: list[Document], examples: Examples, config: PcpConfig) -> Validation:
    return Validation(examples.windows, partial(_judge, documents, examples, config), _MEASURES)


def _judge(
    documents: list[Document], examples: Examples, config: PcpConfig, readings: Readings
) -> tuple[Scores, PcpConfig]:
    config = replace(config, calibration=calibrate(examples, readings, config))
    proposals = examples.proposals
    found = decide(proposals, readings, config)
    table = to_table(proposals.segments, proposals.is_coordinator, found, 0)
    return summarise(documents, judge(documents, table.rename_columns({"document": "row"}))), config
