"""A rule that could never match is refused, or read as it was meant."""

import json
import unicodedata

import pytest

from miner.errors import MinerError
from miner.training.rules.rulebook import Rulebook
from tests.corpora.samples import write


def load(folder, **fields) -> Rulebook:
    rule = {"role": "linker", "sense": "Contingency.Cause.Reason"} | fields
    text = json.dumps({"rules": [rule]}, ensure_ascii=False)
    return Rulebook.load(write(folder / "rules.json", text))


def test_accents_may_be_decomposed(tmp_path):
    words = ["çünkü", "-DIğIndAn"]
    decomposed = [unicodedata.normalize("NFD", word) for word in words]
    assert load(tmp_path, connectives=decomposed) == load(tmp_path, connectives=words)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"connectives": "zira"}, "'zira' is not a list"),
        ({"connectives": ["Zira"]}, "'Zira' is not a connective in lower case"),
        ({"connectives": [" "]}, "' ' is not a connective"),
        ({"connective": ["zira"]}, "each with role, sense, connectives"),
    ],
)
def test_a_malformed_rule_is_named(tmp_path, fields, message):
    with pytest.raises(MinerError, match=message):
        load(tmp_path, **fields)
