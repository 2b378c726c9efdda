from pathlib import Path

import numpy as np
import polars as pl
import pytest

from miner import mined as mined_module
from miner.cli.main import main
from miner.mined import open_mined
from miner.report import examples, groups, rates
from miner.report.summary import summarise
from tests.export.mined_folder import Doc, pair_doc, random_docs, write_mined


@pytest.fixture(scope="module")
def mined(tmp_path_factory) -> str:
    docs = random_docs(60)
    others = [Doc("plain", "word " * 1000, genre=None), Doc("x", "Wort " * 500, skipped="too_long")]
    return write_mined(tmp_path_factory.mktemp("corpus"), docs[:25], others, docs[25:])


def simulated_rates(counts: np.ndarray, words: np.ndarray) -> pl.DataFrame:
    """Each row of the arrays is a group of documents."""
    documents = pl.DataFrame(
        {"words": words.ravel(), "group": np.repeat(np.arange(len(words)), words.shape[1])}
    ).select(
        "words", pl.col("group").cast(pl.String), row=pl.int_range(pl.len()), source=pl.lit("s")
    )
    relations = documents[np.repeat(np.arange(counts.size), counts.ravel())].with_columns(
        type=pl.lit("explicit"), sense=pl.lit("Comparison.Contrast")
    )
    table = rates.rates(rates.document_sums(documents), rates.relation_sums(documents, relations))
    return table.filter(type=rates.ALL, level=0)


def test_intervals_cover_the_true_rate_though_relations_cluster():
    rng = np.random.default_rng(0)
    words = rng.integers(100, 1500, (300, 80))
    counts = rng.poisson(words / 1000 * rng.gamma(1, 10, words.shape))
    table = simulated_rates(counts, words)
    assert 0.92 <= ((table["low"] <= 10) & (table["high"] >= 10)).mean() <= 0.99
    poisson_half_width = 1.96 * table["rate"] / table["count"].sqrt()
    assert ((table["rate"] - 10).abs() <= poisson_half_width).mean() < 0.6


def test_even_counts_get_the_exact_poisson_interval():
    table = simulated_rates(np.array([[5, 5], [0, 0]]), np.full((2, 2), 500))
    assert table["low"].to_list() == pytest.approx([4.795, 0], abs=1e-3)
    assert table["high"].to_list() == pytest.approx([18.390, 3.689], abs=1e-3)
    alone = simulated_rates(np.array([[7]]), np.array([[1000]]))
    assert alone.select("rate", "low", "high").row(0) == (7, None, None)


def test_rates_count_documents_with_no_relation_but_not_skipped_ones(mined):
    summary = summarise(open_mined(mined), "genre", 0)
    words = 60 * 3 * 19 + 1000
    table = pl.DataFrame(summary["rates"]).filter(type=rates.ALL)
    assert table.filter(group="", level=0)["rate"].item() == pytest.approx(180_000 / words, 1e-4)
    links = [(doc.genre, link.connective) for doc in random_docs(60) for link in doc.links]
    names = summary["by"]["names"]
    contrasts = table.filter(level=2, sense="Comparison.Contrast")
    assert contrasts.filter(group=str(names.index("news")))["count"].item() == links.count(
        ("news", "but")
    )
    assert contrasts.filter(group=str(names.index("(missing)")))["count"].item() == 0
    assert summary["skipped"] == [{"skipped": "too_long", "count": 1}]
    assert summary["examples"] == []


def test_batches_do_not_change_the_summary(mined, monkeypatch):
    whole = summarise(open_mined(mined), None, 10)
    assert 10 <= len(whole["examples"]) <= 16
    monkeypatch.setattr(mined_module, "BATCH_BYTES", 1)
    assert summarise(open_mined(mined), None, 10) == whole


def test_examples_are_bounded_though_connectives_are_not(tmp_path, monkeypatch):
    docs = [pair_doc(f"d{n}", "eve geldi", f"İç{n}ince", "uyudu") for n in range(40)]
    mined = open_mined(write_mined(tmp_path, docs[:15], docs[15:], language="tr"))
    monkeypatch.setattr(examples, "_MAX_BY_CELL", 8)
    whole = summarise(mined, None, 5)
    assert [example["form"][:2] for example in whole["examples"]] == ["iç"] * 8
    monkeypatch.setattr(mined_module, "BATCH_BYTES", 1)
    assert summarise(mined, None, 5) == whole


def test_default_ids_lose_their_folder(tmp_path):
    doc = pair_doc(f"{tmp_path}/shard-0.parquet#0", "we stayed", "because", "it rained")
    (example,) = summarise(open_mined(write_mined(tmp_path, [doc])), None, 5)["examples"]
    assert example["doc_id"] == "shard-0.parquet#0"


def test_the_smaller_groups_are_pooled(mined, monkeypatch):
    monkeypatch.setattr(groups, "MAX_GROUPS", 1)
    summary = summarise(open_mined(mined), "source", 0)
    assert summary["by"]["names"] == ["shard-2.parquet", "(others)"]
    assert [group["documents"] for group in summary["groups"]] == [61, 35, 26]


def test_only_an_earlier_report_is_replaced_unasked(tmp_path, mined, capsys):
    page = tmp_path / "page.html"
    page.write_text("my own page")
    command = ["report", mined, "-o", str(page)]
    assert main(command) == 1
    assert page.read_text() == "my own page"
    assert main([*command, "--overwrite"]) == 0
    assert main(command) == 0
    assert str(Path(mined).parent) not in page.read_text()
    assert main([*command, "--by", "year"]) == 1
    assert "Choose from genre, source" in capsys.readouterr().err
