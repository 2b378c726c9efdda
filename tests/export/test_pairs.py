import json
import random
import re

import polars as pl
import pytest

from miner import mined as mined_module
from miner.export import pairs as pairs_module
from miner.mined import stable_hash
from tests.export.mined_folder import Doc, Link, pair_doc, random_docs, write_mined

A, B = "the old bridge was closed all week", "the river rose above its banks"


def read_pairs(folder) -> pl.DataFrame:
    return pl.concat(
        pl.read_parquet(path).with_columns(split=pl.lit(path.name.split("-")[0]))
        for path in sorted(folder.glob("*.parquet"))
    )


def removed(folder) -> dict[str, int]:
    rows = re.findall(
        r"^\| (.+?) \| ([\d,]+) \| [\d,]+ \|$", (folder / "README.md").read_text(), re.M
    )
    return {step: int(count) for step, count in rows if count != "0"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory) -> str:
    docs = random_docs(300)
    return write_mined(tmp_path_factory.mktemp("corpus"), docs[:100], docs[100:])


@pytest.mark.parametrize(
    ("text", "link", "second", "masked"),
    [
        (
            f"Because {B}, {A}.",
            Link(f"{A}.", "Because", f"{B},"),
            "The river rose above its banks.",
            f"<mask> {B}, {A}.",
        ),
        (
            f"{A}. However, {B}!",
            Link(f"{A}.", "However", f", {B}!", within_sentence=False),
            "The river rose above its banks!",
            f"The{A[3:]}. <mask>, {B}!",
        ),
        (
            f"{A}. The 🌊 ferry, however, ran every\r\nday.",
            Link(A, "however", "The 🌊 ferry,|, ran every\r\nday.", within_sentence=False),
            "The 🌊 ferry ran every day.",
            f"The{A[3:]}. The 🌊 ferry, <mask>, ran every day.",
        ),
        (
            f'{A}, but mRNA is\tnot made of stone,"',
            Link(A, "but", 'mRNA is\tnot made of stone,"'),
            "mRNA is not made of stone.",
            f"The{A[3:]} <mask> mRNA is not made of stone.",
        ),
        (
            f"{A}. Élan was never its strong point",
            Link(A, "For example", "Élan was never its strong point", "implicit", False),
            "Élan was never its strong point.",
            f"The{A[3:]}. <mask> Élan was never its strong point.",
        ),
        (
            f"{A}. It had never been very strong.",
            Link(f"{A}.", "because", "It had never been very strong.", "implicit", False),
            "It had never been very strong.",
            f"The{A[3:]}. <mask> it had never been very strong.",
        ),
    ],
)
def test_the_connective_leaves_no_trace(tmp_path, export, text, link, second, masked):
    mined = write_mined(tmp_path, [Doc("a", text, [link])])
    row = json.loads((export(mined, "--format", "cloze") / "train.jsonl").read_text())
    assert list(row) == ["doc_id", "arg1", "arg2", "connective", "sense", "type", "text"]
    assert (row["arg1"], row["arg2"]) == ("The old bridge was closed all week.", second)
    assert (row["connective"], row["text"]) == (link.connective.lower(), masked)


def test_each_filter_counts_what_it_removed(tmp_path, export):
    seconds = {
        "A side under 5 words": "it rained",
        "A side over 50 words": "rain " * 50 + "fell",
        "One side over 5 times the other": "rain " * 40 + "fell",
        "Markup, a link or a broken character": "the <mask> rose above its banks",
        "Too few letters": "12.5 13.5 14.5 and 15.5 rose",
        "Unbalanced brackets or quotes": "the river (which rose above its banks",
        "Both sides the same": A.upper(),
        "A connective left in the pair": "because of this it rose above its banks",
    }
    docs = [pair_doc(reason, A, "because", second) for reason, second in seconds.items()]
    docs += [pair_doc("stranded", f"{A} and", "then", B), pair_doc("good", A, "&", B)]
    folder = export(write_mined(tmp_path, docs))
    assert removed(folder) == dict.fromkeys(seconds, 1) | {"A connective left in the pair": 2}
    assert read_pairs(folder)["doc_id"].to_list() == ["good"]


def test_a_second_connective_on_the_same_arguments_drops_the_pair(tmp_path, export):
    rest = "stayed at home with her books"
    shared = [Link(A, "but", f"Ann also {rest}"), Link(A, "also", f"Ann|{rest}")]
    nested = [Link(A, "so", f"{rest} because {B}"), Link(rest, "because", B)]
    docs = [
        Doc("shared", f"{A} but Ann also {rest}", shared),
        Doc("nested", f"{A}; so {rest} because {B}", nested),
    ]
    labels = read_pairs(export(write_mined(tmp_path, docs)))["label"]
    assert sorted(labels) == ["also", "because", "so"]


def test_part_of_a_connective_drops_the_pair(tmp_path, export):
    docs = [
        pair_doc("modifier in Arg1", f"{A} only", "when", B),
        Doc("modifier in Arg2", f"Even after {B}, {A}", [Link(A, "after", f"Even|{B}")]),
        pair_doc("unfound adverb", A, "but", f"rather {B}"),
        pair_doc("ends a sentence", f"{A} for cars only.", "However", B, within_sentence=False),
        pair_doc("opens a clause", A, "because", f"even {B}"),
        pair_doc("longer word", A, "and", f"soon {B}"),
    ]
    kept = read_pairs(export(write_mined(tmp_path, docs)))["doc_id"]
    assert sorted(kept) == ["ends a sentence", "longer word", "opens a clause"]


def test_html_entities_are_markup(tmp_path, export):
    docs = [pair_doc(end, A, "so", f"{B} {end} fell") for end in ("&amp;", "&#39;", "&")]
    assert read_pairs(export(write_mined(tmp_path, docs)))["doc_id"].to_list() == ["&"]


def test_casing_follows_the_language(tmp_path, export):
    first, second = "işçiler bütün gün köprüde çalıştı", "ırmak akşama doğru yine taştı"
    docs = [
        pair_doc("a", first, "İlaveten", second),
        pair_doc("b", second, "AYRICA", first),
        pair_doc("c", "IRMAK AKŞAMA DOĞRU YİNE TAŞTI", "ayrıca", first),
    ]
    pairs = read_pairs(export(write_mined(tmp_path, docs, language="tr"))).sort("doc_id")
    assert pairs["label"].to_list() == ["ilaveten", "ayrıca"]
    assert pairs.row(0)[:2] == (f"İ{first[1:]}.", f"I{second[1:]}.")


def test_senses_of_another_inventory(tmp_path, export, refusal):
    names = ["Comparison", "Contingency.Pragmatic cause.Justification", "Contingency"]
    docs = random_docs(10)
    for doc in docs:
        for link, name in zip(doc.links, names, strict=True):
            link.sense = name
    mined = write_mined(tmp_path, docs)
    balanced = read_pairs(export(mined, "--label", "sense2", "--balance"))
    assert dict(balanced["label"].value_counts().rows()) == dict.fromkeys(
        ["Comparison", "Contingency.Pragmatic cause", "Contingency"], 10
    )
    assert read_pairs(export(mined, "--sense", "contingency.pragmatic cause")).height == 10
    wanted = ("--sense", "Comparison", "--sense", "Contingency.Cause")
    assert "Comparison, Contingency, Contingency.Prag" in refusal(mined, tmp_path / "out", *wanted)


def test_repeats_go_across_shards_and_the_training_copy_stays(tmp_path, export):
    rng = random.Random(0)

    def disguise(text: str) -> str:
        words = [rng.choice([str.upper, str.title, str.lower])(word) for word in text.split()]
        return "".join(word + rng.choice([" ", "  ", ", ", "\u00a0"]) for word in words).strip()

    docs = [pair_doc(f"d{n}", disguise(A), "because", disguise(B)) for n in range(60)]
    mined = write_mined(tmp_path, docs[:30], docs[30:])
    folder = export(mined, "--test", "0.45", "--validation", "0.45")
    assert read_pairs(folder)["split"].to_list() == ["train"]
    assert removed(folder) == {"Repeated": 59}


def test_splits_go_by_document_and_last_as_the_corpus_grows(tmp_path, export, corpus):
    large = read_pairs(export(corpus))
    small = read_pairs(export(write_mined(tmp_path, random_docs(120)[::-1])))
    assert large.height == 900
    assert large.select("doc_id", "split").n_unique() == 300
    assert set(small["split"]) == {"train", "validation", "test"}
    assert set(small.rows()) < set(large.rows())
    wider = read_pairs(export(corpus, "--validation", "0.3"))
    assert wider.filter(split="test").equals(large.filter(split="test"))


def test_the_hash_never_changes():
    # From `printf doc-1 | b2sum -l 64`.
    assert stable_hash(pl.Series(["doc-1"])).item() == 0x56F47A285F34F541


def test_batches_and_buckets_do_not_change_the_result(export, corpus, monkeypatch):
    options = ("--max-per-label", "200", "--balance")
    whole = read_pairs(export(corpus, *options))
    monkeypatch.setattr(pairs_module, "PAIRS_A_BUCKET", 200)
    monkeypatch.setattr(mined_module, "BATCH_BYTES", 1)
    folder = export(corpus, *options)
    assert len(list(folder.glob("train*"))) == 5
    assert read_pairs(folder).equals(whole)


def test_labels_are_dropped_capped_and_balanced(export, corpus):
    capped = read_pairs(export(corpus, "--min-per-label", "150", "--max-per-label", "200"))
    assert dict(capped["label"].value_counts().rows()) == {"because": 200, "but": 200}
    balanced = read_pairs(export(corpus, "--balance")).group_by("split", "label").len()
    assert balanced.select("split", "len").n_unique() == 3
    rarest = read_pairs(export(corpus)).filter(label="so", split="train").height
    assert balanced.filter(split="train")["len"].to_list() == [rarest] * 3


def test_selection_by_sense_and_confidence(export, corpus):
    options = ("--sense", "contingency.cause", "--min-confidence", "0.5", "--label", "sense2")
    pairs = read_pairs(export(corpus, *options))
    links = [link for doc in random_docs(300) for link in doc.links]
    assert pairs.height == sum(li.connective != "but" and li.confidence >= 0.5 for li in links)
    assert set(pairs["label"]) == {"Contingency.Cause"}


@pytest.mark.parametrize("kind", ["txt", "jsonl", "json", "parquet", "conllu"])
def test_pairs_that_overlap_an_evaluation_set_are_dropped(tmp_path, export, kind):
    long = "we don't know why the last train left so very early"
    docs = [
        pair_doc("run", A, "but", f"in truth {long} that night"),
        pair_doc("short", "nobody came to the door", "but", A),
        pair_doc("near", A, "but", "who can say why the last train left without them"),
    ]
    texts = ["We do n't know why the LAST train left , he said", "Alas, nobody came to the door."]
    path = tmp_path / "sets" / f"test.{kind}"
    path.parent.mkdir()
    frame = pl.DataFrame({"premise": texts, "label": [1, 2]})
    if kind == "txt":
        path.write_text("\n".join(texts))
    elif kind == "conllu":
        rows = enumerate(" ".join(texts).split(), 1)
        path.write_text("".join(f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in rows))
    else:
        getattr(frame, f"write_{kind.replace('jsonl', 'ndjson')}")(path)
    folder = export(write_mined(tmp_path, docs), "--exclude", str(path.parent))
    assert read_pairs(folder)["doc_id"].to_list() == ["near"]
    assert str(tmp_path) not in (folder / "README.md").read_text()


def test_no_text_breaks_a_line_or_a_field(tmp_path, export):
    rng = random.Random(1)
    odd = ["\t", "\n", "\r\n", "\x0b", "\x1c", "\x85", "\u2028", "\x00", ' "so" ', "\\", "'"]
    docs = []
    for doc in random_docs(40):
        first, second = (
            re.sub(" ", lambda _: rng.choice(odd) + " ", side)
            for side in (doc.links[0].arg1, doc.links[0].arg2)
        )
        docs.append(pair_doc(doc.id + rng.choice(odd), first, "for\nexample", second))
    mined = write_mined(tmp_path, docs)

    def lines(format: str, name: str) -> list[str]:
        folder = export(mined, "--format", format, "--test", "0", "--validation", "0")
        return (folder / name).read_text().splitlines()

    dissent = [line.split("\t") for line in lines("dissent", "train.tsv")]
    assert [row[2:] for row in dissent] == [["for example"]] * 40
    discovery = [line.split("\t") for line in lines("discovery", "train.tsv")]
    assert discovery == [["s1", "s2", "y"], *([*row[:2], "for_example"] for row in dissent)]
    assert [json.loads(line)["arg2"] for line in lines("cloze", "train.jsonl")] == [
        row[1] for row in dissent
    ]
    for line, row in zip(lines("chat", "train.jsonl"), dissent, strict=True):
        question, answer = json.loads(line)["messages"]
        assert question["content"].endswith(f"Arg1: {row[0]}\nArg2: {row[1]}")
        assert answer == {"role": "assistant", "content": "for example"}


def test_entrel_has_no_connective(tmp_path, export):
    docs = [pair_doc("a", A, "", B, type="entrel"), pair_doc("b", B, "so", A)]
    mined = write_mined(tmp_path, docs)
    assert read_pairs(export(mined, "--type", "entrel"))["label"].to_list() == ["[no-conn]"]


@pytest.mark.parametrize(
    ("options", "columns", "splits"),
    [
        ((), ["sentence1", "sentence2", "label", "doc_id"], ["train", "validation", "test"]),
        (("--format", "chat", "--test", "0"), ["doc_id", "messages"], ["train", "validation"]),
    ],
)
def test_datasets_opens_an_export(tmp_path, export, corpus, monkeypatch, options, columns, splits):
    import datasets

    # It would otherwise report each use of a loader to a server.
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    folder = export(corpus, *options)
    loaded = datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
    assert loaded.column_names == dict.fromkeys(splits, columns)
    assert sum(loaded.num_rows.values()) == 900
    card = (folder / "README.md").read_text()
    assert "model-labelled" in card
    assert "en (0123456789abcdef)" in card
