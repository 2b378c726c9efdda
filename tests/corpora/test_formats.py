"""Each format, on files of our own writing."""

import pytest

from miner.errors import MinerError
from miner.training.corpus import span_text
from miner.training.readers import read_corpus, read_dev
from tests.corpora import samples
from tests.corpora.samples import RELATIONS, TEXT, summary, write

WSJ_TEXT = f".START \n\nCafé news.\n\n{TEXT}\n"


def marked(document) -> list[str]:
    return [span_text(document.text, (span,)) for span in document.connective_parts()]


@pytest.mark.parametrize("labels", [samples.NEW_LABELS, samples.OLD_LABELS])
def test_disrpt_tokens_in_both_spellings(tmp_path, labels):
    (natural,) = read_corpus(write(tmp_path / "a.conllu", samples.conllu(labels)), "test")
    (spaced,) = read_corpus(write(tmp_path / "a.tok", samples.tok(labels)), "test")
    assert (natural.name, natural.text) == ("ferry", TEXT)
    assert spaced.text == " ".join(samples.SENTENCES)
    assert marked(natural) == marked(spaced) == ["If", "as a result"]


def test_an_i_that_follows_no_b_is_no_connective(tmp_path):
    path = write(tmp_path / "a.tok", samples.tok().replace("B-conn", "I-conn", 1))
    assert marked(read_corpus(path, "test")[0]) == ["as a result"]


def test_rels_are_joined_with_the_marked_connectives(tmp_path):
    write(tmp_path / "x_test.conllu", samples.conllu())
    write(tmp_path / "x_test.rels", samples.RELS)
    (document,) = read_corpus(tmp_path, "test")
    assert summary(document) == [*RELATIONS[:2], (*RELATIONS[2][:2], "", *RELATIONS[2][3:])]
    assert document.relations[2].senses == (samples.RESULT, "Expansion.Conjunction")


def test_rels_from_before_types_were_given(tmp_path):
    write(tmp_path / "x.conllu", samples.conllu(samples.OLD_LABELS))
    old = samples.RELS.replace("\trel_type", "").replace("\texplicit", "").replace("\timplicit", "")
    (document,) = read_corpus(write(tmp_path / "x.rels", old), "test")
    assert [r.type for r in document.relations] == ["explicit", "explicit", "implicit"]


@pytest.mark.parametrize(
    ("version", "annotation", "raw"),
    [(3, "data/gold/{}/wsj_{}01", "data/raw"), (2, "{}/wsj_{}01.pipe", "raw")],
)
def test_pdtb_with_the_split_of_ji_and_eisenstein(tmp_path, version, annotation, raw):
    for section in (f"{number:02}" for number in range(25)):
        write(tmp_path / annotation.format(section, section), samples.pipes(WSJ_TEXT, version))
        write(tmp_path / raw / section / f"wsj_{section}01", WSJ_TEXT, "latin-1")
    for split, sections in ("dev", [0, 1]), ("train", range(2, 21)), ("test", [21, 22]):
        documents = read_corpus(tmp_path, split)
        assert [item.name for item in documents] == [f"wsj_{number:02}01" for number in sections]
        assert summary(documents[0]) == RELATIONS
    assert documents[0].text.split()[:2] == ["Café", "news."]


def test_ted_mdb_with_crlf_rejected_lines_and_suffixes(tmp_path):
    text = f"talkid: 1927\n\n{TEXT}\nEve gelince uyudu."
    fields = dict.fromkeys(range(34), "") | {0: "Explicit", 8: "Temporal.Synchronous"}
    suffix = fields | {1: f"{text.index('ince')}..{text.index(' uyudu')}"}
    extra = "".join("|".join(line.values()) + "\n" for line in (suffix, fields | {27: "Rejected"}))
    write(tmp_path / "ann/01/talk_1927_tr.txt", samples.pipes(text, 3) + extra)
    write(tmp_path / "raw/01/talk_1927_tr.txt", text.replace("\n", "\r\n"))
    (document,) = read_corpus(tmp_path, "dev")
    assert summary(document)[:3] == RELATIONS
    assert marked(document) == ["If", "as a result", "gelince"]
    with pytest.raises(MinerError, match="no test split. Pass --split with: dev"):
        read_corpus(tmp_path, "test")


def test_conll16_folders_are_splits(tmp_path):
    for folder in "en.train", "conll16st-en-03-29-16-dev", "en.test", "en.blind-test":
        write(tmp_path / folder / "relations.json", samples.conll16(folder))
        write(tmp_path / folder / "raw" / folder, TEXT)
    for split, name in ("train", "en.train"), ("test", "en.test"), ("blind", "en.blind-test"):
        (document,) = read_corpus(tmp_path, split)
        assert (document.name, summary(document)) == (name, RELATIONS)
    assert [item.name for item in read_dev(tmp_path)] == ["conll16st-en-03-29-16-dev"]
    assert read_dev(tmp_path / "en.train") == []


def test_a_train_file_has_its_dev_file_beside_it(tmp_path):
    train = write(tmp_path / "x_train.conllu", samples.conllu())
    assert read_dev(train) == []
    write(tmp_path / "x_dev.conllu", samples.conllu(name="other"))
    assert [item.name for item in read_dev(train)] == ["other"]


def test_files_saved_on_windows(tmp_path):
    write(tmp_path / "x.conllu", samples.conllu().replace("\n", "\r\n"), "utf-8-sig")
    path = write(tmp_path / "x.rels", samples.RELS.replace("\n", "\r\n"), "utf-8-sig")
    assert summary(read_corpus(path, "test")[0])[:2] == RELATIONS[:2]


FILES = {
    "x.conllu": samples.conllu(),
    "x.rels": samples.RELS,
    "gold/00/ferry": samples.pipes(TEXT, 3),
    "raw/00/ferry": TEXT,
    "relations.json": samples.conll16("ferry"),
}


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("x.conllu", "2\tit\t", "2 it\t", ":4: 9 columns"),
        ("x.conllu", "2\tit", "two\tit", ":4: 'two' is not a word number"),
        ("x.conllu", "B-conn", "Begin", ":3: Conn=Begin"),
        ("x.conllu", "Conn=O", "PDTB=Explicit:a:b:1:2:0", ":4: '0' is not a range"),
        ("x.rels", "\t16-17", "\t16-99", ":4: '16-99' is not a range"),
        ("x.rels", "ferry\t1-6", "boat\t1-6", ":3: x.conllu has no document 'boat'"),
        ("x.rels", "1>2", "up", ":2: the direction"),
        ("x.rels", "\tdir", "\tway", ":1: the header has no column 'dir'"),
        ("gold/00/ferry", "Implicit|", "Implicit", ":3: 33 fields"),
        ("gold/00/ferry", "Implicit", "Unsaid", ":3: the type 'Unsaid'"),
        ("gold/00/ferry", "0..2|", "0-2|", ":1: '0-2' is not a span"),
        ("gold/00/ferry", "0..2|", "0..999|", ":1: the span 0..999"),
        ("relations.json", '"Arg2"', '"Other"', ":1: the relation has no 'Arg2'"),
        ("relations.json", '"Implicit"', "Implicit", ":3: this line is not one"),
        ("relations.json", '"ferry"', '"boat"', ":1: .* has no text 'boat'"),
    ],
)
def test_a_malformed_line_is_located(tmp_path, name, right, wrong, message):
    for file, text in FILES.items():
        write(tmp_path / file, text.replace(right, wrong, 1) if file == name else text)
    with pytest.raises(MinerError, match=name + message):
        read_corpus(tmp_path / name, "test")


def test_masked_text_is_refused_with_the_remedy(tmp_path):
    lines = [samples.token_line(n, "_" * n, "Conn=O") for n in range(1, 6)]
    path = write(tmp_path / "x.conllu", samples.conllu() + "# newdoc id = b\n" + "".join(lines))
    with pytest.raises(MinerError, match="text of b is masked.*process_underscores.py"):
        read_corpus(path, "test")


@pytest.mark.parametrize(
    ("name", "message"),
    [("x.rels", "needs its tokens"), ("gold/00/ferry", "No raw text"), ("relations.json", "`raw`")],
)
def test_a_missing_companion_is_named(tmp_path, name, message):
    with pytest.raises(MinerError, match=message):
        read_corpus(write(tmp_path / name, FILES[name]), "test")


def test_other_encodings_and_other_folders_are_refused(tmp_path):
    with pytest.raises(MinerError, match="No corpus in"):
        read_corpus(tmp_path, "test")
    path = write(tmp_path / "x.tok", samples.tok().replace("rains", "café"), "latin-1")
    with pytest.raises(MinerError, match="x.tok:4: this is not UTF-8"):
        read_corpus(path, "test")
