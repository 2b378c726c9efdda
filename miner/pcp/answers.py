"""The words that the masked language model may answer, and what each one means."""

from typing import NamedTuple

from miner.senses import ENTREL, NO_RELATION, is_within


class Answer(NamedTuple):
    word: str  # one token of the encoder's vocabulary
    connective: str  # what is written in the output
    sense: str


def parse_answers(by_sense: dict[str, str]) -> list[Answer]:
    """From lists such as `so, as a *result`, where a star marks a phrase's answer word."""
    return [
        Answer(phrase.rpartition("*")[2].split()[0], phrase.replace("*", ""), sense)
        for sense, phrases in by_sense.items()
        for phrase in phrases.split(", ")
    ]


# A sense's first answer stands in for gold connectives that are not listed.
MINING_ANSWERS = [
    Answer("none", "", NO_RELATION),
    Answer("entity", "", ENTREL),
    *parse_answers(
        {
            "Comparison.Concession.Arg2-as-denier": "however",
            "Comparison.Contrast": "but, in *contrast",
            "Contingency.Cause.Reason": "because, as",
            "Contingency.Cause.Result": "so, thus, as a *result",
            "Contingency.Condition.Arg2-as-cond": "if",
            "Contingency.Purpose.Arg2-as-goal": "in *order",
            "Expansion.Conjunction": "and, furthermore, also",
            "Expansion.Disjunction": "or",
            "Expansion.Equivalence": "in other *words",
            "Expansion.Instantiation.Arg2-as-instance": "for *instance",
            "Expansion.Level-of-detail.Arg2-as-detail": "specifically, in *particular, in *fact",
            "Expansion.Manner.Arg2-as-manner": "by",
            "Expansion.Substitution.Arg2-as-subst": "instead",
            "Temporal.Asynchronous.Precedence": "then",
            "Temporal.Asynchronous.Succession": "previously, when",
            "Temporal.Synchronous": "meanwhile",
        }
    ),
]


def answer_for(answers: list[Answer], sense: str, connective: str) -> int | None:
    """The index of the answer to train on, or None if no answer has this sense."""
    wider = [answer.sense for answer in answers if is_within(sense, answer.sense)]
    closest = max(wider, key=len, default=None)
    fitting = [index for index, answer in enumerate(answers) if answer.sense == closest]
    exact = [index for index in fitting if answers[index].connective == connective]
    return next(iter(exact + fitting), None)
