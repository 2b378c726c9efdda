import unicodedata

import pyarrow as pa
import pytest

from miner.text.characters import word_hash
from miner.text.tokens import count_words, tokenise
from tests.prose import ENGLISH, SAMPLE, scrambled, segmented


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's a well-known fact.", ["It", "'s", "a", "well-known", "fact", "."]),
        ("e.g. 1,000.5 at 3:30...", ["e.g", ".", "1,000.5", "at", "3:30", "..."]),
        ("ended.Next", ["ended", ".", "Next"]),
        ("cafe\u0301\u00a0😀 ok", ["cafe\u0301", "😀", "ok"]),
        ("<mask></s>", ["<", "mask", ">", "<", "/", "s", ">"]),
        ("\ufeff'tis", ["'", "tis"]),
        (" \n", []),
        ("> > **So**, a > _b_", ["So", ",", "a", ">", "b"]),
    ],
)
def test_tokens(text, expected):
    tokens = segmented(text).tokens
    assert [text[a:b] for a, b in zip(tokens.start, tokens.end, strict=True)] == expected


def test_case_and_quote_style_do_not_change_a_word():
    assert segmented("DON’T").tokens.word.tolist() == [word_hash("don"), word_hash("'t")]


@pytest.mark.parametrize("seed", range(20))
def test_offsets_agree_and_every_visible_character_is_in_one_token(seed):
    texts = [scrambled(10 * seed + index) for index in range(5)]
    tokens = tokenise(pa.array(["skipped", *texts], pa.large_string())[1:], ENGLISH)
    for index, text in enumerate(texts):
        rest, previous = "", 0
        for at in range(*tokens.document_starts[index : index + 2]):
            start, end = tokens.start[at], tokens.end[at]
            by_bytes = tokens.data[tokens.byte_start[at] : tokens.byte_end[at]].tobytes().decode()
            assert previous <= start < end and text[start:end] == by_bytes
            rest, previous = rest + text[previous:start], end
        rest += text[previous:]
        assert all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in rest)


def test_words_are_counted_as_split_counts_them():
    texts = ["", *SAMPLE, " one\u00a0two, three\n"]
    assert count_words(segmented(*texts).tokens).tolist() == [len(t.split()) for t in texts]
