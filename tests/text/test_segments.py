import json
import textwrap

import numpy as np
import pytest

from miner.text.screening import in_other_language
from miner.text.sentences import MAX_SENTENCE_TOKENS
from tests.prose import ENGLISH, SAMPLE, scrambled, segmented, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Okafor met J. R. Lund at 4 p.m. on the quay.", "They sailed at once."],
        ["See Fig. 2 and Lund et al. (2019), i.e. the survey.", "It is short."],
        ["I chose plan B.", "Nobody objected."],
        ["He said no.", "She asked again."],
        ["We moved to the U.K.", "It rained."],
        ["“Is it far?” she asked.", "“Not very.”", "They walked on."],
        ["The tower fell in 1902.[4][5]", "It was rebuilt. [6]", "Nobody came."],
        ["Fees rose.12", "Fewer came."],
        ["I thought... well, never mind.", "Go home!"],
        ["1. Boil the water.", "2. Add the rice."],
        ["it was late.", "we left."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_golden_rules(corpora):
    cases = map(json.loads, (corpora / "golden_rules_en.jsonl").read_text().splitlines())
    assert sum(sentences(case["text"]) == case["sentences"] for case in cases) >= 45


def layout(text):
    segments = segmented(text)
    return segments.sentence_starts.tolist(), segments.paragraph.tolist()


@pytest.mark.parametrize("text", SAMPLE)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n", "\n> "])
@pytest.mark.parametrize("width", [45, 60, 72, 80, 100, 10_000])
def test_wrapping_and_line_endings_change_nothing(text, newline, width):
    wrapped = "\n\n".join(textwrap.fill(part, width) for part in text.split("\n\n"))
    assert layout(wrapped.replace("\n", newline)) == layout(text)


@pytest.mark.parametrize("text", SAMPLE)
def test_one_newline_marks_a_paragraph_as_two_do(text):
    assert layout(text.replace("\n\n", "\n")) == layout(text)


def test_a_short_line_ends_a_paragraph_in_wrapped_text_without_blank_lines():
    text = SAMPLE[0]
    assert layout("\n".join(textwrap.fill(part, 72) for part in text.split("\n\n"))) == layout(text)


@pytest.mark.parametrize(
    "text",
    [
        "The committee postponed the vote on the budget because\nSenator Smith was late.",
        textwrap.fill(SAMPLE[0].split("\n\n")[1].upper(), 60),
        "We stayed at home for the whole of the long weekend and\nwatched the water rise in the "
        f"lane outside, since\nSenator Smith posted {'x' * 95}\nfor anyone to read.",
    ],
)
def test_wraps_that_are_harder_to_see(text):
    assert set(layout(text)[1]) == {0}


def test_menu_lines_are_paragraphs_of_their_own():
    assert layout("Home\nAbout us\nshipping and returns\nContact")[1] == [0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_a_text_splits_the_same_in_any_batch(seed):
    texts = [scrambled(10 * seed + index) for index in range(6)]
    together = segmented(*texts)
    alone = [np.diff(segmented(text).sentence_starts).tolist() for text in texts]
    lengths = np.diff(together.sentence_starts)
    assert [lengths[together.document == index].tolist() for index in range(6)] == alone


def test_an_endless_sentence_is_cut_after_commas():
    parts = sentences("we rowed a mile, " * 3000)
    assert all(part.endswith(",") and len(part.split()) <= MAX_SENTENCE_TOKENS for part in parts)


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        (
            "Der Fluss ist über Nacht gestiegen, und die Brücke wurde für den Verkehr gesperrt.",
            True,
        ),
        ("El río creció durante la noche y el puente se cerró para los coches.", True),
        ("Река за ночь поднялась, и мост закрыли.", True),
        ("河水一夜之间上涨了两米，市议会在黎明时分关闭了大桥。", True),
        ("Stop, because rain fell.", False),
        ("We ate crème brûlée at the Café de la Paix in São Paulo.", False),
        ("Red apples, green pears, ripe plums", False),
        ("Sauté the jalapeño purée, then add crème fraîche.", False),
        ("José ordered a café crème because his fiancée wanted crêpes.", False),
        ("Let α, β, γ be angles, so α + β + γ = π.", False),
        ("", False),
    ],
)
def test_other_languages(text, foreign):
    assert in_other_language(segmented(text).tokens, ENGLISH).tolist() == [foreign]
