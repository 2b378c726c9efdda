"""The bundled Turkish model, and the mechanisms that any language may use."""

import json

import pyarrow as pa
import pytest

from miner import Annotator
from miner.cli.main import main
from miner.senses import PDTB3
from miner.text.characters import word_hash
from miner.text.language import Language
from miner.text.segments import Segments, segment


def segments(text: str, language: Language) -> Segments:
    return segment(pa.array([text], pa.large_string()), language)


@pytest.fixture(scope="module")
def annotator() -> Annotator:
    return Annotator("explicit", "tr")


def test_both_letters_i_keep_their_dots():
    words = segments("İÇİN IŞIK İse Işık", Language.load("tr")).tokens.word
    assert words.tolist() == list(map(word_hash, ["için", "ışık", "ise", "ışık"]))


def test_a_word_is_known_by_its_longest_suffix():
    text = "koşarak KOŞARAK geldiğimizde gelmektense gelse olarak ip ev"
    keys = "-ArAk -ArAk -DIğIndA -mAktAnsA -sA olarak ip ev"
    assert segments(text, Language.load("tr")).key.tolist() == list(map(word_hash, keys.split()))


def test_turkish_abbreviations_end_no_sentence():
    text = "Prof. Dr. Işık elma, armut vb. meyveler aldı. İyi ki geldi."
    assert len(segments(text, Language.load("tr")).document) == 2


@pytest.mark.parametrize(
    ("text", "connective", "sense", "arg1", "arg2"),
    [
        (
            "Eve erken döndük, çünkü hava çok soğuktu.",
            *("çünkü", "Contingency.Cause.Reason", "Eve erken döndük", "hava çok soğuktu."),
        ),
        (
            "Sınavı geçmek için her gün ders çalıştı.",
            *("için", "Contingency.Purpose", "her gün ders çalıştı.", "Sınavı geçmek"),
        ),
        (
            "Yarın yağmur yağarsa, maçı erteleyeceğiz.",
            *("yağarsa", "Contingency.Condition", "maçı erteleyeceğiz.", "Yarın yağmur"),
        ),
        (
            "Çok çalıştı. Ancak sınavı geçemedi.",
            *("Ancak", "Comparison.Concession", "Çok çalıştı.", "sınavı geçemedi."),
        ),
    ],
)
def test_a_relation_has_its_sense_and_arguments(annotator, text, connective, sense, arg1, arg2):
    (row,) = annotator(text).to_pylist()
    assert (row["connective"], row["arg1"], row["arg2"]) == (connective, arg1, arg2)
    assert row["sense"].startswith(sense)
    assert row["sense"] in PDTB3


def test_phrases_are_not_clauses(annotator):
    assert annotator("Annem için elma ve armut aldım.").num_rows == 0


def test_english_is_skipped(annotator):
    english = "We left early because the weather was cold, and they stayed with the others."
    assert annotator.annotate_with_documents(english)[1]["skipped"][0].as_py() == "other_language"


def test_the_held_out_talks_reach_66(corpora, capsys):
    options = ["--language", "tr", "--relations", "explicit", "--json"]
    assert main(["evaluate", str(corpora / "ted-mdb/Turkish"), *options]) == 0
    assert json.loads(capsys.readouterr().out)["connective_f1"] >= 66
