"""Word classes: parts of speech, split where the split tells clauses from phrases."""

import numpy as np

NAMES = (
    *("noun", "name", "pronoun", "subject_pronoun", "determiner", "adjective", "adverb"),
    *("number", "preposition", "particle", "wh_word", "interjection", "other"),
    *("coordinator", "clause_coordinator", "complementiser", "subordinator", "to", "purpose_to"),
    *("finite_auxiliary", "auxiliary", "finite_verb", "past_verb", "bare_verb"),
    *("gerund", "adverbial_gerund", "participle"),
    *("comma", "stop", "dash", "bracket", "quote"),
)
OUTSIDE = len(NAMES)  # the class of a position beyond the sentence


def members(*names: str) -> np.ndarray:
    """A table from class to whether it is one of these."""
    return np.isin(np.arange(OUTSIDE + 1), [NAMES.index(name) for name in names])


FINITE = members("finite_auxiliary", "finite_verb", "past_verb")
VERB = FINITE | members("auxiliary", "bare_verb", "gerund", "adverbial_gerund", "participle")
PAUSE = members("comma", "dash", "bracket", "stop")
COMMA = members("comma")
STOP = members("stop")
BREAK = members("dash", "bracket", "quote")
COORDINATOR = members("coordinator", "clause_coordinator")
LINKER = members("clause_coordinator", "subordinator", "purpose_to", "adverbial_gerund")
