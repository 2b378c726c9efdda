"""Labelling a treebank by rule, and training a language from it."""

from pathlib import Path

import pytest

from miner import Annotator
from miner.cli.main import main
from miner.errors import MinerError
from miner.text import language as language_module
from miner.text.language import Language
from miner.training.corpus import span_text
from miner.training.rules.labelling import label_treebank
from miner.training.rules.rulebook import Rulebook

RULES = Path(__file__).parents[2] / "jobs/tr-rules.json"
# Each word is form/part of speech/head/relation.
TREES = """
Elma/NOUN/4/obj ve/CCONJ/3/cc armut/NOUN/1/conj aldı/VERB/0/root ve/CCONJ/6/cc gitti/VERB/4/conj
Ama/CCONJ/3/cc çok/ADV/3/advmod yoruldu/VERB/0/root
Ekmek/NOUN/2/obj almak/NOUN/4/advcl için/ADP/2/case çıktı/VERB/0/root
Ekmek/NOUN/3/obl için/ADP/1/case çıktı/VERB/0/root
Kapıyı/NOUN/2/obj açıp/ADV/4/advcl içeri/ADV/4/advmod girdi/VERB/0/root
Kalıp/NOUN/2/nsubj kırıldı/VERB/0/root
Gelip/VERB/3/advcl gelmediğini/VERB/1/conj sordu/VERB/0/root
"""


def test_rules_tell_clauses_from_phrases(tmp_path):
    lines = []
    for tree in TREES.strip().splitlines():
        for number, word in enumerate(tree.split(), 1):
            form, tag, head, relation = word.split("/")
            lines.append(f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    (tmp_path / "a.conllu").write_text("\n".join(lines), "utf-8")
    (document,) = label_treebank(tmp_path / "a.conllu", Rulebook.load(RULES), Language.load("tr"))
    text = document.text
    assert [
        (r.connective, r.senses[0].split(".")[1], span_text(text, r.arg1), span_text(text, r.arg2))
        for r in document.relations
    ] == [
        ("ve", "Conjunction", "Elma ve armut aldı", "gitti"),
        ("Ama", "Concession", "Elma ve armut aldı ve gitti", "çok yoruldu"),
        ("için", "Purpose", "çıktı", "Ekmek almak"),
        ("açıp", "Conjunction", "içeri girdi", "Kapıyı"),
    ]


def test_a_wrong_rule_is_named(tmp_path):
    path = tmp_path / "rules.json"
    path.write_text(RULES.read_text("utf-8").replace('"linker"', '"joiner"'), "utf-8")
    with pytest.raises(MinerError, match="rules.json.*'joiner' is none of coordinator"):
        Rulebook.load(path)


def test_a_language_is_a_file_and_some_data(corpora, tmp_path):
    turkish = Path(language_module.__file__).parent / "languages/tr.json"
    language = tmp_path / "xx.json"
    language.write_text(turkish.read_text("utf-8").replace('"tr"', '"xx"'), "utf-8")
    arguments = [
        *(corpora / "ted-mdb/Turkish", "--split", "dev", "--language", language, "--rules", RULES),
        *("--treebank", corpora / "ud/turkish_boun/tr_boun-ud-dev.conllu", "-o", tmp_path / "xx"),
    ]
    assert main(["train", "detector", *map(str, arguments)]) == 0
    assert "rule-labelled" in (tmp_path / "xx/README.md").read_text("utf-8")
    text = "Çocuk, elindeki tası zıngırdatarak bahçeye doğru koştu."  # a verb it never saw
    rows = Annotator("explicit", "xx", detector=tmp_path / "xx")(text)
    assert rows["connective"].to_pylist() == ["zıngırdatarak"]
