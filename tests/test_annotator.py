import subprocess
import sys
import textwrap

import pyarrow as pa
import pytest

from miner import Annotator, schema, senses
from miner.errors import MinerError
from miner.stages import MAX_DOCUMENT_BYTES
from tests.prose import SAMPLE, scrambled


@pytest.fixture(scope="module")
def trees():
    return Annotator("explicit")


@pytest.fixture(scope="module")
def full():
    return Annotator()


@pytest.fixture(params=["trees", "full"])
def annotator(request):
    return request.getfixturevalue(request.param)


def content(table):
    """The rows without what depends on layout."""
    return [
        (row["type"], row["sense"], row["confidence"])
        + tuple(" ".join(row[part].split()) for part in ("connective", "arg1", "arg2"))
        for row in table.to_pylist()
    ]


@pytest.mark.parametrize(
    ("text", "connective", "arg1", "arg2", "sense"),
    [
        (
            "The council closed the bridge because the river had risen.",
            *("because", "The council closed the bridge", "the river had risen."),
            "Contingency.Cause.Reason",
        ),
        (
            "Although the deck looked sound, the engineers were worried.",
            *("Although", "the engineers were worried.", "the deck looked sound"),
            "Comparison.Concession.Arg1-as-denier",
        ),
        (
            "Old bread has many uses. For example, it thickens soup.",
            *("For example", "Old bread has many uses.", "it thickens soup."),
            "Expansion.Instantiation.Arg2-as-instance",
        ),
        (
            "If the rain stops, then we will sail tomorrow.",
            *("If then", "we will sail tomorrow.", "the rain stops"),
            "Contingency.Condition.Arg2-as-cond",
        ),
    ],
)
def test_explicit_relations(annotator, text, connective, arg1, arg2, sense):
    rows = [row for row in annotator(text).to_pylist() if row["type"] == "explicit"]
    found = [(row["connective"], row["arg1"], row["arg2"], row["sense"]) for row in rows]
    assert found == [(connective, arg1, arg2, sense)]


def test_words_that_only_look_like_connectives(annotator):
    assert len(annotator("She sells bread and butter for a living.")) == 0


def test_implicit_relations(full):
    texts = [
        "He opened the door. He walked in and sat down.",
        "They sent divers down to inspect the foundations.",
    ]
    rows = [row for row in full(texts).to_pylist() if row["type"] == "implicit"]
    found = {(row["connective"], row["arg1"], row["sense"]) for row in rows}
    assert ("then", "He opened the door.", "Temporal.Asynchronous.Precedence") in found
    assert ("in order", "They sent divers down", "Contingency.Purpose.Arg2-as-goal") in found


def test_no_implicit_relation_where_a_connective_links_or_a_paragraph_ends(full):
    texts = ["It rained. However, we sailed.", "He opened the door.\n\nHe walked in."]
    assert full(texts)["type"].to_pylist() == ["explicit"]


def test_menus_tables_and_code_give_nothing(full):
    texts = [
        "Home\nNews and events\nTerms and conditions\nContact us",
        "Year | Sales | Cost\n2019 | 4.5 | 3.1\n2020 | 5.0 | 3.3",
        "Lund, J. (2019). Tides. Oslo: Nord. pp. 3-9. ISBN 978-0.",
    ]
    assert len(full(texts)) == 0


def test_rows_keep_the_format_on_awkward_text(annotator):
    texts = SAMPLE + [scrambled(seed) for seed in range(40)]
    table = annotator(texts)
    assert table.schema == schema.RELATIONS and len(table) > 60
    keys = set()
    for row in table.to_pylist():
        text, covered = texts[row["row"]], []
        for part in ("connective", "arg1", "arg2"):
            spans = [(span["start"], span["end"]) for span in row[f"{part}_spans"]]
            if part == "connective" and row["type"] != "explicit":
                assert not spans and bool(row[part]) == (row["type"] == "implicit")
            else:
                assert spans == sorted(spans)
                assert row[part] == " ".join(text[start:end] for start, end in spans) != ""
            covered += [at for start, end in spans for at in range(start, end)]
        assert len(covered) == len(set(covered))
        assert row["sense"] in (*senses.PDTB3, senses.ENTREL)
        assert 0 <= row["confidence"] <= 1 and 0 <= row["argument_confidence"] <= 1
        keys.add((row["row"], row["type"], str(row["connective_spans"] or row["arg2_spans"])))
    assert len(keys) == len(table)


def test_a_text_gives_the_same_rows_in_any_batch(annotator):
    texts = [scrambled(1), SAMPLE[0], None, SAMPLE[1], scrambled(2)]
    assert content(annotator(texts)) == [
        row for text in texts for row in content(annotator([text]))
    ]


def test_a_file_as_people_save_it_gives_the_same_relations(annotator):
    clean = SAMPLE[2]
    wrapped = "\n\n".join(textwrap.fill(part, 70) for part in clean.split("\n\n"))
    variants = [
        wrapped,
        "\ufeff" + wrapped.replace("\n", "\r\n"),
        clean.replace("\n\n", "\n"),
        clean.replace(". ", ".\u00a0 "),
    ]
    expected = content(annotator(clean))
    assert expected and all(content(annotator(text)) == expected for text in variants)


@pytest.mark.parametrize("noise", ["[1] " * 20_000, "!?" * 50_000, "x" * 1_000_000, "a. " * 300])
def test_relations_are_found_around_long_noise(annotator, noise):
    sentence = "We stayed home because it rained."
    rows = annotator(f"{sentence} {noise} \n\n{sentence}").to_pylist()
    assert [row["arg1"] for row in rows if row["connective"] == "because"] == ["We stayed home"] * 2


def test_emphasis_stays_out_of_the_arguments(annotator):
    marked = annotator(
        ["The road was shut. **However**, we drove on.", "We left _because_ it rained."]
    )
    plain = annotator(["The road was shut. However, we drove on.", "We left because it rained."])
    assert content(marked) == content(plain) != []


def test_output_grows_linearly_with_an_endless_sentence(trees):
    def size(repeats):
        return trees("we rowed because it rained and " * repeats).nbytes

    assert size(4000) < 2.2 * size(2000)


def test_skipped_texts_are_counted_under_their_reasons(annotator):
    german = "Der Fluss ist gestiegen, und die Brücke ist für den Verkehr gesperrt."
    texts = [None, " ", german, "a " * (MAX_DOCUMENT_BYTES // 2 + 1), "We left because it rained."]
    relations, documents = annotator.annotate_with_documents(texts)
    assert documents["skipped"].to_pylist() == [
        "empty",
        "empty",
        "other_language",
        "too_long",
        None,
    ]
    assert relations["row"].to_pylist() == [4]


def test_every_kind_of_input(trees):
    expected = trees(SAMPLE)
    assert trees(iter(SAMPLE)) == trees(pa.chunked_array([SAMPLE[:1], SAMPLE[1:]])) == expected
    odd = trees([float("nan"), "We left \ud83d because it rained."])
    assert odd["connective_spans"].to_pylist() == [[{"start": 10, "end": 17}]]
    with pytest.raises(MinerError, match="strings or None"):
        trees([1])
    assert trees([]).schema == schema.RELATIONS


def test_min_confidence_only_filters(trees):
    expected = [row for row in trees(SAMPLE).to_pylist() if row["confidence"] >= 0.7]
    assert Annotator("explicit", min_confidence=0.7)(SAMPLE).to_pylist() == expected


def test_the_trees_need_no_torch():
    code = (
        "import sys, miner; miner.Annotator('explicit')('We left because it rained.');"
        "print({'torch', 'ray', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_command_starts_without_pandas_and_leaves_it_importable():
    code = (
        "import sys; from miner.cli.main import main;"
        "main(['annotate', '--relations', 'explicit', 'We left because it rained.']);"
        "print({'pandas', 'scipy.linalg'} & set(sys.modules)); import scipy.linalg"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "because" in output and output.endswith("set()\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "absent"}, "No model at absent"),
        ({"detector": "absent"}, "miner train detector"),
        ({"language": "xx"}, "No detector is bundled for language 'xx'"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"relations": "some"}, "'all' or 'explicit'"),
        ({"min_confidence": 90}, "Use 0 to 1"),
    ],
)
def test_bad_options_name_the_remedy(options, message):
    with pytest.raises(MinerError, match=message):
        Annotator(**options)
