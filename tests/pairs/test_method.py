"""Prompts, answers and scores, with roberta-base's real tokenizer."""

import json
import random

import numpy as np
import pytest
from tokenizers import Tokenizer

from miner.errors import MinerError
from miner.pcp.answers import answer_for
from miner.pcp.decisions import Readings
from miner.pcp.hub import Vocabulary
from miner.pcp.prompts import PromptBuilder
from miner.senses import CONLL16, PDTB3, inventory
from miner.settings import Settings
from miner.stages import fetch_encoder
from miner.training.answer_sets import SETS, load_answers, search_answers
from miner.training.corpus import Relation
from miner.training.pair_examples import GoldPair
from miner.training.pair_scores import score_pairs, summary
from miner.training.pairs import TEMPLATES


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary(fetch_encoder(Settings()))


@pytest.mark.parametrize("template", TEMPLATES.values())
def test_a_prompt_is_the_filled_template(template, vocabulary):
    tokenizer = Tokenizer.from_file(str(fetch_encoder(Settings()) / "tokenizer.json"))
    windows = PromptBuilder(template, vocabulary)({"arg1": ["Ann\nleft."], "arg2": ["It rained"]})
    filled = template.format(arg1="Ann left", arg2="It rained")
    assert windows.pieces.tolist() == tokenizer.encode(filled).ids


def test_any_text_leaves_one_mask_in_a_prompt_that_fits(vocabulary):
    rng = random.Random(0)
    words = ["<mask>", "</s>", "{arg1}", "word", "日本語", " ", "\n", "."]
    texts = ["".join(rng.choices(words, k=rng.choice([0, 1, 5, 3000]))) for _ in range(60)]
    windows = PromptBuilder(TEMPLATES["6"], vocabulary)({"arg1": texts[:30], "arg2": texts[30:]})
    assert np.diff(windows.edges).max() <= 512
    assert windows.reads.tolist() == (windows.edges[1:] - 3).tolist()
    assert (windows.pieces == vocabulary.closing).sum() == 3 * 30


@pytest.mark.parametrize(
    ("name", "scheme"),
    [("pdtb2", "PDTB-2"), ("pdtb2-senses", "PDTB-2"), ("conll16", "CoNLL-2016")]
    + [("pdtb3", "PDTB-3"), ("pdtb3-senses", "PDTB-3"), ("top-senses", "top level")],
)
def test_each_answer_set_is_single_tokens_of_its_inventory(name, scheme, vocabulary):
    answers = load_answers(name, [], vocabulary)
    assert all(vocabulary.piece_of(answer.word) for answer in answers)
    assert inventory(answer.sense for answer in answers) == scheme


def test_the_inventories_are_told_apart():
    assert tuple(SETS["conll16"]) == CONLL16
    assert inventory(PDTB3) == "PDTB-3"
    assert inventory([*CONLL16, "Temporal", "Contingency.Cause"]) == "CoNLL-2016"
    assert inventory([*CONLL16, "Expansion.Restatement.Specification"]) == "PDTB-2"
    assert inventory(["Mine.Own"]) == "other"


def test_an_unlisted_connective_falls_back_on_the_closest_senses_first_answer(vocabulary):
    answers = load_answers("conll16", [], vocabulary)

    def word(sense, connective):
        index = answer_for(answers, sense, connective)
        return index if index is None else answers[index].word

    assert word("Expansion.Instantiation", "for example") == "example"
    assert word("Comparison.Contrast.Opposition", "whereas") == "but"
    assert word("Expansion.Alternative.Chosen alternative", "or") == "instead"
    assert word("Expansion.List", "and") is None


def test_a_users_answer_set_gives_each_word_one_sense(vocabulary, tmp_path):
    path = tmp_path / "answers.json"
    path.write_text(json.dumps({"Temporal": ["then", "in *turn"]}), "utf-8-sig")
    assert load_answers(str(path), [], vocabulary)[1] == ("turn", "in turn", "Temporal")
    path.write_text(json.dumps({"Temporal": ["then"], "Expansion": ["then"]}))
    with pytest.raises(MinerError, match="given twice"):
        load_answers(str(path), [], vocabulary)
    for broken in {"Temporal": "then"}, {"Temporal": [""]}, {"Temporal": ["a *"]}, [], {}:
        path.write_text(json.dumps(broken))
        with pytest.raises(MinerError, match="no answer set"):
            load_answers(str(path), [], vocabulary)


def test_the_search_takes_frequent_unambiguous_single_tokens(vocabulary):
    uses = {
        ("A", "and"): 50, ("A", "in fact"): 20, ("A", "moreover"): 1, ("A", "zzyzxly"): 30,
        ("B", "in fact"): 22, ("B", "for instance"): 10,
        ("C", "and"): 9, ("C", "in fact"): 5,
        ("D", "if"): 4,
    }  # fmt: skip
    relations = [
        Relation("implicit", (sense,), connective, (), (), ())
        for (sense, connective), count in uses.items()
        for _ in range(count)
    ]
    assert search_answers(relations, vocabulary) == [
        ("and", "and", "A"),
        ("instance", "for instance", "B"),
        ("fact", "in fact", "C"),
    ]


def test_any_gold_sense_is_right_and_another_word_is_wrong(vocabulary):
    answers = load_answers("pdtb2", [], vocabulary)
    words = [answer.word for answer in answers] + ["banana"]
    cases = [
        (("Expansion.Conjunction", "Contingency.Cause.Reason"), "so"),
        (("Expansion.Conjunction",), "first"),
        (("Expansion.Conjunction",), "banana"),
        (("Expansion.Conjunction",), "and"),
        (("Comparison",), "but"),  # these two have no sense among the 11 at level 2
        (("Contingency.Condition.General",), "and"),
    ]
    logits = np.eye(len(words))[[words.index(word) for _, word in cases]]
    pairs = [GoldPair("", "", "", senses) for senses, _ in cases]
    levels = score_pairs(pairs, Readings(*[logits] * 5), answers)
    assert summary(levels) == {
        "level_1_accuracy": 66.7,
        "level_1_macro_f1": 77.8,
        "level_2_accuracy": 50.0,
        "level_2_macro_f1": 75.0,
    }
    assert levels["level_2"].words["Expansion.Conjunction"] == {"first": 1, "(other)": 1, "and": 1}
