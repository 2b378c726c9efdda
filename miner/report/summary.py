"""Everything that the page shows, gathered in one pass and in bounded memory."""

import posixpath
from typing import Any

import polars as pl

from miner.mined import Batch, MinedRun, connective_form, detached
from miner.pipeline import storage
from miner.report import examples, rates
from miner.report.groups import Grouping, choose_grouping
from miner.text.language import Language

BINS = 20
_KEYS = {
    "groups": ["group"],
    "cells": rates.CELL,
    "connectives": ["type", "form", "sense"],
    "confidence": ["measure", "type", "bin"],
    "skipped": ["skipped"],
}


def summarise(mined: MinedRun, by: str | None, example_count: int) -> dict[str, Any]:
    """Plain values for JSON. A table is a list of rows, each a dict."""
    grouping = choose_grouping(mined, by)
    totals: dict[str, pl.DataFrame] = {}
    sample = None
    for batch in mined.batches(kept=[grouping.column] if grouping else []):
        batch = _labelled(batch, grouping, mined.language)
        for name, sums in _sums(batch, grouping).items():
            both = pl.concat([totals.get(name, sums.clear()), sums])
            totals[name] = detached(both.group_by(_KEYS[name]).sum().sort(_KEYS[name]))
        if example_count:
            sample = detached(examples.sample(sample, batch.relations, example_count))

    shown = [] if sample is None else sample.to_dicts()
    figures = rates.rates(totals["groups"], totals["cells"])
    return {
        "run": _run_facts(mined),
        "by": grouping and {"title": grouping.title, "names": grouping.names},
        "groups": totals["groups"].drop("words2").to_dicts(),
        "rates": figures.with_columns(pl.selectors.float().round_sig_figs(5)).to_dicts(),
        "bins": BINS,
        **{name: totals[name].to_dicts() for name in ("connectives", "confidence", "skipped")},
        "examples": [examples.lay_out(relation, mined.input_folder) for relation in shown],
    }


def _labelled(batch: Batch, grouping: Grouping | None, language: Language) -> Batch:
    """Add each row's `group`, and each connective's `form`."""
    documents = batch.documents.select(
        "source",
        "row",
        "words",
        "skipped",
        group=grouping.group() if grouping else pl.lit(rates.ALL),
    )
    relations = batch.relations.with_columns(form=connective_form(language)).join(
        documents.select("source", "row", "group"), on=["source", "row"]
    )
    return Batch(documents, relations)


def _sums(batch: Batch, grouping: Grouping | None) -> dict[str, pl.DataFrame]:
    # A skipped document has words but was never searched, so it would drag the rates down.
    documents = batch.documents.filter(pl.col("skipped").is_null())
    if grouping:
        documents = pl.concat([documents, documents.with_columns(group=pl.lit(rates.ALL))])
    count = pl.len().cast(pl.Int64).alias("count")
    return {
        "groups": rates.document_sums(documents),
        "cells": rates.relation_sums(documents, batch.relations),
        "connectives": batch.relations.group_by(_KEYS["connectives"]).agg(count),
        "confidence": (
            batch.relations.unpivot(
                ["confidence", "argument_confidence"], index="type", variable_name="measure"
            )
            .drop_nulls()
            .group_by(
                "measure", "type", bin=(pl.col("value") * BINS).cast(pl.Int32).clip(0, BINS - 1)
            )
            .agg(count)
        ),
        "skipped": batch.documents.drop_nulls("skipped").group_by("skipped").agg(count),
    }


def _run_facts(mined: MinedRun) -> dict[str, Any]:
    record = mined.record
    return {
        # Reports get passed around, so the folder's name stands for its path.
        "name": posixpath.basename(posixpath.abspath(storage.public(mined.url))),
        "partial": mined.is_partial,
        "started": record.started,
        "files": len(record.inputs),
        "models": mined.models,
        "relations": record.options["relations"],
        "min_confidence": record.options["min_confidence"],
        "device": record.device,
        "seconds": record.seconds,
        "words": record.counts.words,
    }
