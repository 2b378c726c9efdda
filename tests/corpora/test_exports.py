"""What `miner export` writes can be trained on."""

import pyarrow.parquet as pq
import pytest

from miner.cli.main import main
from miner.training.corpus import span_text
from miner.training.readers import read_corpus
from tests.export.mined_folder import Doc, Link, write_mined

TEXT = "If it rains, we stay. The 🌊 ferry, however, runs.\r\n\r\nWe waited. The café was shut."
PDTB2_SENSE = "Contingency.Pragmatic cause.Justification"
LINKS = [
    Link("we stay.", "If", "it rains"),
    Link("we stay.", "however", "The 🌊 ferry|runs.", within_sentence=False, sense="Comparison"),
    Link("We waited.", "because", "The café was shut.", "implicit", False, sense=PDTB2_SENSE),
]


@pytest.mark.parametrize("format", ["disrpt", "conll16"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_an_export_reads_back(tmp_path, format, mark):
    mined, folder = write_mined(tmp_path, [Doc("a", mark + TEXT, LINKS)]), tmp_path / "export"
    options = ["--format", format, "--test", "0", "--validation", "0"]
    assert main(["export", mined, "-o", str(folder), *options]) == 0

    (document,) = read_corpus(folder, "train")
    assert document.text.split() == TEXT.split()
    senses = pq.read_table(mined)["sense"].to_pylist()
    assert [relation.senses[0] for relation in document.relations] == senses
    for relation, link in zip(document.relations, LINKS, strict=True):
        spans = relation.connective_spans, relation.arg1, relation.arg2
        connective, arg1, arg2 = (span_text(document.text, part) for part in spans)
        assert relation.type == link.type
        assert connective == (link.connective if link.type == "explicit" else "")
        assert (arg1, arg2) == (link.arg1, link.arg2.replace("|", " "))
