"""The answer sets of pair models: the PCP paper's, a user's own, or one found in a corpus."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from miner.errors import MinerError
from miner.pcp.answers import MINING_ANSWERS, Answer, parse_answers
from miner.pcp.hub import Vocabulary
from miner.senses import ENTREL, NO_RELATION
from miner.training.corpus import Relation

_FEWEST_USES = 5  # of a sense, for it to get an answer
_LEAST_FREQUENCY, _LEAST_PURITY, _MOST_WORDS = 0.05, 0.6, 3

SETS = {
    # Table 2
    "pdtb2": {
        "Comparison.Concession": "although, nevertheless",
        "Comparison.Contrast": "but, however",
        "Contingency.Cause": "because, as, so, consequently, thus",
        "Contingency.Pragmatic cause": "since",
        "Expansion.Alternative": "instead, rather, or",
        "Expansion.Conjunction": "and, also, furthermore",
        "Expansion.Instantiation": "for *instance, for *example",
        "Expansion.List": "first",
        "Expansion.Restatement": "indeed, specifically",
        "Temporal.Asynchronous": "then, subsequently, previously, earlier, after",
        "Temporal.Synchrony": "meanwhile",
    },
    # Table 3
    "conll16": {
        "Comparison.Concession": "although, nevertheless",
        "Comparison.Contrast": "but, however",
        "Contingency.Cause.Reason": "because, as",
        "Contingency.Cause.Result": "so, thus, consequently",
        "Contingency.Condition": "if",
        "Expansion.Alternative": "unless, or",
        "Expansion.Alternative.Chosen alternative": "instead",
        "Expansion.Conjunction": "and, also, furthermore",
        "Expansion.Exception": "rather",
        "Expansion.Instantiation": "for *instance, for *example",
        "Expansion.Restatement": "specifically",
        "Temporal.Asynchronous.Precedence": "then, subsequently",
        "Temporal.Asynchronous.Succession": "previously, earlier, after",
        "Temporal.Synchrony": "meanwhile",
        ENTREL: "none",
    },
    # Table 10
    "pdtb2-senses": {
        "Comparison.Concession": "concession",
        "Comparison.Contrast": "contrast",
        "Contingency.Cause": "cause",
        "Contingency.Pragmatic cause": "justification",
        "Expansion.Alternative": "alternative",
        "Expansion.Conjunction": "conjunction",
        "Expansion.Instantiation": "instance",
        "Expansion.List": "list",
        "Expansion.Restatement": "repetition",
        "Temporal.Asynchronous": "asynchronous",
        "Temporal.Synchrony": "simultaneous",
    },
    "pdtb3-senses": {
        "Comparison.Concession": "concession",
        "Comparison.Contrast": "contrast",
        "Comparison.Similarity": "similarity",
        "Contingency.Cause": "cause",
        "Contingency.Condition": "condition",
        "Contingency.Negative-condition": "negative",
        "Contingency.Purpose": "purpose",
        "Expansion.Conjunction": "conjunction",
        "Expansion.Disjunction": "alternative",
        "Expansion.Equivalence": "repetition",
        "Expansion.Exception": "exception",
        "Expansion.Instantiation": "instance",
        "Expansion.Level-of-detail": "detail",
        "Expansion.Manner": "manner",
        "Expansion.Substitution": "substitution",
        "Temporal.Asynchronous": "asynchronous",
        "Temporal.Synchronous": "simultaneous",
    },
    "top-senses": {
        name: name.lower() for name in ("Comparison", "Contingency", "Expansion", "Temporal")
    },
}


def default_set(task: str, inventory: str) -> str:
    """The set that the paper uses for this task, or its like for this inventory."""
    if task == "pcp":
        return {"PDTB-2": "pdtb2", "CoNLL-2016": "conll16"}.get(inventory, "search")
    if task == "pedrr":
        return "pdtb3-senses" if inventory == "PDTB-3" else "pdtb2-senses"
    return "top-senses"


def load_answers(name: str, relations: Iterable[Relation], vocabulary: Vocabulary) -> list[Answer]:
    """A set by name, one found in the relations for "search", or a JSON file's."""
    if name == "search":
        return search_answers(relations, vocabulary)
    if name == "pdtb3":
        return [answer for answer in MINING_ANSWERS if answer.connective]
    answers = parse_answers(SETS[name]) if name in SETS else _read_set(name)
    pieces = Counter(vocabulary.answer_piece(answer.word) for answer in answers)
    if doubled := [a.word for a in answers if pieces[vocabulary.answer_piece(a.word)] > 1]:
        raise MinerError(f"The answer {doubled[0]!r} is given twice. Give each word one sense.")
    return [a._replace(connective="") if a.sense in (ENTREL, NO_RELATION) else a for a in answers]


def _read_set(path: str) -> list[Answer]:
    try:
        listed = json.loads(Path(path).read_bytes())
        if listed and all(isinstance(words, list) and words for words in listed.values()):
            return parse_answers({sense: ", ".join(words) for sense, words in listed.items()})
    except (OSError, ValueError, AttributeError, TypeError, IndexError):
        pass
    raise MinerError(
        f"{path} is no answer set. Pass search, pdtb3, {', '.join(SETS)}, or a JSON file such as "
        '{"Comparison": ["but", "however"], "Temporal": ["then"]}.'
    )


def search_answers(relations: Iterable[Relation], vocabulary: Vocabulary) -> list[Answer]:
    """Each sense's frequent connectives that seldom mean anything else, commonest first.

    A phrase is answered by its longest word, which must be one token. A sense with no such
    connective takes its commonest one that is still free.
    """
    uses = Counter(
        (relation.senses[0], relation.connective.lower())
        for relation in relations
        if relation.type == "implicit" and relation.connective.strip()
    )
    of_sense, of_phrase = Counter[str](), Counter[str]()
    for (sense, phrase), count in uses.items():
        of_sense[sense] += count
        of_phrase[phrase] += count
    found: dict[int, Answer] = {}
    for is_strict in True, False:
        for (sense, phrase), count in uses.most_common():
            word = max(reversed(phrase.split()), key=len)
            piece = vocabulary.piece_of(word)
            have = sum(answer.sense == sense for answer in found.values())
            is_good = count >= max(
                _LEAST_FREQUENCY * of_sense[sense], _LEAST_PURITY * of_phrase[phrase]
            )
            is_wanted = (is_good and have < _MOST_WORDS) if is_strict else not have
            if is_wanted and of_sense[sense] >= _FEWEST_USES and piece is not None:
                found.setdefault(piece, Answer(word, phrase, sense))
    if not found:
        raise MinerError(
            "The corpus names too few implicit connectives to search. Pass --answers pdtb3."
        )
    return sorted(found.values(), key=lambda answer: answer.sense)
