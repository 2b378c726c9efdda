"""Corpora that are published in several formats must read alike in each."""

from collections import Counter

from miner.training.corpus import span_text
from miner.training.readers import read_corpus


def letters(document, spans) -> str:
    return "".join(span_text(document.text, spans).split())


def contents(documents) -> Counter:
    return Counter(
        (item.name, r.type, r.senses, letters(item, r.arg1), letters(item, r.arg2))
        for item in documents
        for r in item.relations
    )


def test_gum_reads_alike_from_conllu_pipes_and_disrpt(corpora):
    gum = read_corpus(corpora / "gum", "dev")
    assert contents(read_corpus(corpora / "gum/rst/gdtb/pdtb", "dev")) == contents(gum)

    disrpt = read_corpus(corpora / "disrpt/eng.pdtb.gum", "dev")
    assert [item.text for item in disrpt] == [item.text for item in gum]
    gold, joined = (
        {
            (item.name, r.connective_spans[:1], r.senses)
            for item in documents
            for r in item.relations
            if r.type == "explicit"
        }
        for documents in (gum, disrpt)
    )
    assert len(gold & joined) > 0.9 * len(gold)


def test_tok_and_conllu_mark_the_same_connectives(corpora):
    stem = corpora / "disrpt/tur.pdtb.tedm/tur.pdtb.tedm_dev"
    tok, conllu = (
        [
            letters(item, (span,))
            for item in read_corpus(stem.with_name(stem.name + suffix), "dev")
            for span in item.marked
        ]
        for suffix in (".tok", ".conllu")
    )
    assert tok == conllu
    assert len(tok) == stem.with_name(stem.name + ".tok").read_text("utf-8").count("B-conn")


def test_turkish_offsets_land_on_connectives(corpora):
    talks = read_corpus(corpora / "ted-mdb/Turkish", "dev")
    assert [talk.name for talk in talks] == ["talk_1927_tr", "talk_1971_tr"]
    words = Counter(r.connective for t in talks for r in t.relations if r.type == "explicit")
    assert [word for word, _ in words.most_common(2)] == ["ve", "için"]
