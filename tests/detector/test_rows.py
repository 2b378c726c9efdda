"""Where arguments end, given the ranges that the trees chose."""

import numpy as np
import pyarrow as pa
import pytest

from miner.detector.lexicon import Anchors
from miner.rows import EXPLICIT, Found, to_table
from tests.prose import segmented


def arguments(marked):
    """Arg1 is {in braces} and Arg2 <in angles>; Arg2's first token is the connective."""
    plain = marked.translate(dict.fromkeys(b"{}<>"))
    segments = segmented(plain)
    places = [len(marked[: marked.index(m)].translate(dict.fromkeys(b"{}<>"))) for m in "{}<>"]
    ranges = segments.tokens.start.searchsorted([places])
    start, one = ranges[:, 2], np.ones(1)
    anchors = Anchors(np.zeros(1, int), start, start + 1, start + 1, start + 1)
    found = Found(np.array([EXPLICIT]), anchors, ranges, pa.array(["Sense"]), None, one, one)
    (row,) = to_table(segments, np.zeros(len(segments.sentence), bool), [found], 0).to_pylist()
    return row["arg1"], row["arg2"]


@pytest.mark.parametrize(
    ("marked", "arg1", "arg2"),
    [
        ("“So {we left} <because it rained,” she said.>", "we left", "it rained"),
        ('"<If it rains,> {will you stay?" asked Tom.}', "will you stay?", "it rains"),
        # The speech begins inside the argument, or goes on after the tag.
        ("{He rose} <and “Go home,” he said.>", "He rose", "“Go home,” he said."),
        ('{I ran} <and I fell," he said, "on ice.>', "I ran", 'I fell," he said, "on ice.'),
        ("{He rose} <and said, “Go home.>", "He rose", "said, “Go home."),
        # The relation is outside the speech.
        ("“Go {home now,” he said} <and left.>", "home now,” he said", "left."),
        # A relation between sentences keeps them whole.
        ("{It rained.} <So we left,” she said.>", "It rained.", "we left,” she said."),
    ],
)
def test_a_relation_inside_speech_leaves_out_who_said_it(marked, arg1, arg2):
    assert arguments(marked) == (arg1, arg2)
