"""The types of relation, and the sense inventories."""

from collections.abc import Iterable

RELATION_TYPES = ("explicit", "implicit", "entrel")

ENTREL, NO_RELATION = "EntRel", "NoRel"

PDTB3 = (
    "Comparison.Concession.Arg1-as-denier",
    "Comparison.Concession.Arg2-as-denier",
    "Comparison.Contrast",
    "Comparison.Similarity",
    "Contingency.Cause.Reason",
    "Contingency.Cause.Result",
    "Contingency.Cause.NegResult",
    "Contingency.Condition.Arg1-as-cond",
    "Contingency.Condition.Arg2-as-cond",
    "Contingency.Negative-condition.Arg1-as-negCond",
    "Contingency.Negative-condition.Arg2-as-negCond",
    "Contingency.Purpose.Arg1-as-goal",
    "Contingency.Purpose.Arg2-as-goal",
    "Expansion.Conjunction",
    "Expansion.Disjunction",
    "Expansion.Equivalence",
    "Expansion.Exception.Arg1-as-excpt",
    "Expansion.Exception.Arg2-as-excpt",
    "Expansion.Instantiation.Arg1-as-instance",
    "Expansion.Instantiation.Arg2-as-instance",
    "Expansion.Level-of-detail.Arg1-as-detail",
    "Expansion.Level-of-detail.Arg2-as-detail",
    "Expansion.Manner.Arg1-as-manner",
    "Expansion.Manner.Arg2-as-manner",
    "Expansion.Substitution.Arg1-as-subst",
    "Expansion.Substitution.Arg2-as-subst",
    "Temporal.Asynchronous.Precedence",
    "Temporal.Asynchronous.Succession",
    "Temporal.Synchronous",
)

CONLL16 = (
    "Comparison.Concession",
    "Comparison.Contrast",
    "Contingency.Cause.Reason",
    "Contingency.Cause.Result",
    "Contingency.Condition",
    "Expansion.Alternative",
    "Expansion.Alternative.Chosen alternative",
    "Expansion.Conjunction",
    "Expansion.Exception",
    "Expansion.Instantiation",
    "Expansion.Restatement",
    "Temporal.Asynchronous.Precedence",
    "Temporal.Asynchronous.Succession",
    "Temporal.Synchrony",
    ENTREL,
)
_ONLY_BEFORE_PDTB3 = ("Alternative", "List", "Pragmatic cause", "Restatement", "Synchrony")

_BY_LOWER_CASE = {sense.lower(): sense for sense in PDTB3}
# GDTB's own spellings.
_RESPELLINGS = {"cmparison": "comparison", "-as-except": "-as-excpt"}


def at_level(sense: str, level: int) -> str:
    """The first `level` parts of a sense: Contingency.Cause for level 2."""
    return ".".join(sense.split(".")[:level])


def is_within(sense: str, wider: str) -> bool:
    return f"{sense}.".startswith(f"{wider}.")


def inventory(senses: Iterable[str]) -> str:
    """Which scheme these senses are from: PDTB-3, PDTB-2, CoNLL-2016, top level or other."""
    named = {sense for sense in senses if "." in sense}
    if not named:
        return "top level"
    if any(sense.split(".")[1] in _ONLY_BEFORE_PDTB3 for sense in named):
        is_conll = all(any(is_within(known, sense) for known in CONLL16) for sense in named)
        return "CoNLL-2016" if is_conll else "PDTB-2"
    known = {at_level(sense, 2) for sense in PDTB3}
    return "PDTB-3" if 2 * sum(at_level(s, 2) in known for s in named) > len(named) else "other"


def normalise(label: str) -> str:
    """A corpus's label in PDTB-3's spelling, with +Belief and +SpeechAct folded away.

    A label from outside the inventory keeps its own spelling.
    """
    plain = ".".join(part.split("+")[0] for part in label.strip().split("."))
    key = plain.lower()
    for wrong, right in _RESPELLINGS.items():
        key = key.replace(wrong, right)
    if key in _BY_LOWER_CASE:
        return _BY_LOWER_CASE[key]
    level_two = (at_level(sense, 2) for sense in PDTB3)
    return next((sense for sense in level_two if sense.lower() == key), plain)
