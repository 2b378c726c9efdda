"""Train a pair model, as the PCP paper does: PCP, PIDRP or PEDRR, and the search for a template."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from miner.errors import MinerError
from miner.pcp.config import PcpConfig
from miner.pcp.decisions import Readings
from miner.pcp.encoder import layer_count
from miner.pcp.hub import Source, Vocabulary
from miner.pcp.model import ADAPTER_FILE
from miner.pcp.prompts import PromptBuilder
from miner.senses import at_level, inventory
from miner.settings import PCP_CONFIG, shows_connective
from miner.training import cards
from miner.training.answer_sets import default_set, load_answers
from miner.training.cloze import read_cloze
from miner.training.corpus import Document
from miner.training.job import Job
from miner.training.loop import PRETRAINING, Phase, Scores, Validation, train
from miner.training.pair_examples import as_columns, gold_pairs, prompted, prompts, with_answers
from miner.training.pair_scores import level_names, score_pairs, summary
from miner.training.schedule import Schedule
from miner.training.scoring import format_scores

_ARGUMENTS = "Arg1: {arg1}. Arg2: {arg2}."
# Table 1, by row.
TEMPLATES = {
    "1": "{arg1} <mask> {arg2}.",
    "2": "{arg1}. That's <mask> {arg2}.",
    "3": f"{_ARGUMENTS} The connective between Arg1 and Arg2 is <mask>.",
    "4": f"{_ARGUMENTS} The conjunction between Arg1 and Arg2 is <mask>.",
    "5": f"{_ARGUMENTS}</s></s>The connective between Arg1 and Arg2 is <mask>.",
    "6": f"{_ARGUMENTS}</s></s>The conjunction between Arg1 and Arg2 is <mask>.",
}
_TEMPLATE_OF_TASK = {
    "pcp": TEMPLATES["6"],
    "pidrp": f"{_ARGUMENTS} The discourse relation between Arg1 and Arg2 is <mask>.",
    "pedrr": f"{_ARGUMENTS} The connective between Arg1 and Arg2 is {{connective}}. "
    "In summary, the discourse relation between Arg1 and Arg2 is <mask>.",
}
_PRETRAINING_BATCH = 32


@dataclass(frozen=True)
class PairRecipe:
    encoder: str
    schedule: Schedule
    cloze_files: Sequence[Path] = ()
    task: str = "pcp"
    templates: Sequence[str] = ()  # rows of Table 1, or text; several are ranked on dev
    answers: str | None = None
    level: int | None = None  # if given, the answers' senses are cut to it


def pair_configs(recipe: PairRecipe, documents: list[Document], language: str) -> list[PcpConfig]:
    """One for each template."""
    templates = [TEMPLATES.get(item, item) for item in recipe.templates]
    templates = list(dict.fromkeys(templates)) or [_TEMPLATE_OF_TASK[recipe.task]]
    source = Source.find(recipe.encoder)
    exact = layer_count(source.folder()) - 1
    vocabulary = Vocabulary(source.folder())
    for template in templates:
        PromptBuilder(template, vocabulary)
        if shows_connective(template) != (recipe.task == "pedrr"):
            raise MinerError("A template holds {connective} with --task pedrr, and only then.")
    relations = [relation for document in documents for relation in document.relations]
    scheme = inventory(sense for relation in relations for sense in relation.senses)
    name = recipe.answers or default_set(recipe.task, scheme)
    answers = [
        answer._replace(sense=at_level(answer.sense, recipe.level or 3))
        for answer in load_answers(name, relations, vocabulary)
    ]
    return [PcpConfig(source, language, exact, answers, [], template=item) for item in templates]


def validate_on(documents: list[Document], config: PcpConfig) -> Validation:
    """The best epoch is the most accurate one, at the finest level of the answers."""
    pairs = gold_pairs(documents, config)

    def judge(readings: Readings) -> tuple[Scores, PcpConfig]:
        return summary(score_pairs(pairs, readings, config.answers)), config

    level = level_names(config.answers)[-1]
    return Validation(prompts(as_columns(pairs), config), judge, [f"{level}_accuracy"])


def build_pair_model(job: Job, recipe: PairRecipe, report: Callable[[str], None]) -> None:
    documents, dev, _ = job.read()
    job.require(dev)
    configs = pair_configs(recipe, documents, job.language_code)
    report(cards.answer_table(configs[0].answers))
    cloze = [read_cloze(path, configs[0].answers) for path in recipe.cloze_files]
    examples = with_answers(gold_pairs(documents, configs[0]), configs[0])
    results = []
    for number, config in enumerate(configs, 1):
        report(f"Training on {len(examples[1]):,} pairs: {config.template}")
        folder = job.output / f"template-{number}" if len(configs) > 1 else job.output
        phases = [Phase([prompted(*examples, config)], recipe.schedule)]
        if cloze:
            once = replace(recipe.schedule, epochs=1, batch_windows=_PRETRAINING_BATCH)
            phases.insert(0, Phase([prompted(*part, config) for part in cloze], once, PRETRAINING))
        results.append((train(config, phases, validate_on(dev, config), folder, report), folder))

    # The paper ranks templates by their top-level accuracy.
    order = sorted(range(len(configs)), key=lambda at: -results[at][0]["level_1_accuracy"])
    (scores, best), notes = results[order[0]], [job.data_note(documents)]
    if cloze:
        notes.append(cards.pretraining_note(sum(len(answers) for _, answers in cloze)))
    if len(configs) > 1:
        ranking = cards.template_table([(configs[at], results[at][0]) for at in order])
        report(ranking)
        notes.append(f"## Templates on the dev split\n\n{ranking}")
        for name in ADAPTER_FILE, PCP_CONFIG:
            shutil.copy(best / name, job.output / name)
    report(format_scores(scores))
    cards.write_pair_card(
        job.output, configs[order[0]], recipe.schedule, "\n\n".join(notes), scores
    )
    job.finish()
