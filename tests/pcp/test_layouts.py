"""Cuts, the layouts of arguments over them, and the labels that teach those."""

import numpy as np
import pytest
import torch

from miner.detector.cuts import CENTRE, CUTS, FEATURES, LETTERS, Cuts
from miner.detector.model import Detector
from miner.detector.proposals import propose
from miner.pcp.argument_head import PossibleLayouts
from miner.pcp.layouts import LAYOUTS, choose_arguments
from miner.settings import Settings
from miner.training.alignment import Aligned
from miner.training.corpus import Document, Relation
from miner.training.layout_labels import label_layouts
from tests.prose import ENGLISH, scrambled, segmented


@pytest.fixture(scope="module")
def detector():
    return Detector.load(Settings().detector_folder())


@pytest.mark.parametrize("seed", range(3))
def test_possible_layouts_are_distinct_and_have_words_from_their_own_text(detector, seed):
    segments = segmented(*(scrambled(10 * seed + index, 30) for index in range(10)))
    proposals = propose(detector, segments, for_encoder=True)
    anchors, cuts, tokens = proposals.candidates.anchors, proposals.cuts, segments.tokens
    is_possible = PossibleLayouts()(torch.tensor(cuts.features)).numpy()
    assert is_possible.any() and not is_possible[proposals.is_boundary].any()
    is_word = [any(map(str.isalnum, text)) for text in token_texts(tokens)]
    for row, (entry, start, end, second_start, second_end) in enumerate(zip(*anchors, strict=True)):
        ranges = cuts.tokens[row, LAYOUTS[is_possible[row]]].tolist()
        assert len(set(map(tuple, ranges))) == len(ranges)
        document = segments.document[segments.sentence[start]]
        own_text = range(*tokens.document_starts[document : document + 2])
        connective = {*range(start, end), *range(second_start, second_end)}
        for start1, end1, start2, end2 in ranges[::7]:
            arg2 = set(range(start2, end2)) - connective
            for argument in set(range(start1, end1)) - arg2 - connective, arg2:
                assert any(is_word[at] for at in argument)
                assert all(at in own_text for at in argument)
            assert entry >= 0 or end1 <= start2 == start


def token_texts(tokens):
    data = tokens.data.tobytes()
    return [data[a:b].decode() for a, b in zip(tokens.byte_start, tokens.byte_end, strict=True)]


def layout(*offsets):
    return LAYOUTS.tolist().index([CENTRE + offset for offset in offsets])


def test_layouts_that_nearly_agree_outweigh_a_likelier_one():
    features = np.zeros((1, CUTS, FEATURES), np.int16)
    features[0, CENTRE - 2 : CENTRE + 2, LETTERS] = 90, 20, 30, 2
    cuts = Cuts(np.arange(CUTS)[None], features)
    layouts = np.array([[layout(-2, 0, 0, 1), layout(-1, 0, 0, 1), layout(-1, 0, 0, 2)]])
    ranges, right = choose_arguments(cuts, layouts, np.array([[0.4, 0.35, 0.25]]))
    assert (ranges - CENTRE).tolist() == [[-1, 0, 0, 1]]
    assert right == pytest.approx([0.6])


@pytest.mark.parametrize(
    ("text", "connective", "arg1", "arg2"),
    [
        ("We left because it rained, and we slept.", "because", ["We left"], "it rained"),
        ("If it rains, we will stay at home.", "If", ["we will stay at home"], "it rains"),
        ("It rained. We ran. However, we got wet.", "However", ["We ran"], "we got wet"),
        (
            "The old men of the town, when they heard it, went home early.",
            "when",
            ["The old men of the town", "went home early"],
            "they heard it",
        ),
    ],
)
def test_the_best_label_is_the_gold_layout(detector, text, connective, arg1, arg2):
    def spans(*parts):
        return tuple((text.index(part), text.index(part) + len(part)) for part in parts)

    relation = Relation("explicit", ("",), connective, spans(connective), spans(*arg1), spans(arg2))
    corpus = Aligned([Document("one", text, [relation])], ENGLISH)
    proposals = propose(detector, corpus.segments, for_encoder=True)
    gold = [(found or [None])[0] for found in corpus.explicit_at(proposals.candidates.anchors)]
    layouts, weights = label_layouts(corpus, proposals.cuts, gold)
    assert weights.sum(1) == pytest.approx([float(item is not None) for item in gold])

    row = weights[:, 0].argmax()
    start1, end1, start2, end2 = proposals.cuts.tokens[row, LAYOUTS[layouts[row, 0]]]
    assert corpus.dice(start1, end1, ((start2, end2),), gold[row].arg1) == 1
    assert corpus.dice(start2, end2, gold[row].connective, gold[row].arg2) == 1
