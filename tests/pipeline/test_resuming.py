"""Running again on an output that is already there."""

import gzip
import json
import os
import shutil
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from miner.errors import MinerError
from miner.pipeline.columns import Columns
from miner.pipeline.output import OutputFolder
from miner.pipeline.preparation import prepare
from miner.pipeline.request import Request
from miner.pipeline.sources import read_sources
from miner.pipeline.status import read_status
from tests.pipeline.corpus import EXPLICIT, expected, found, make_texts, parts, write_parquet
from tests.pipeline.running import mine_here

TEXTS = make_texts(40)
OTHERS = make_texts(40, seed=1)


@pytest.fixture
def folders(tmp_path):
    write_parquet(tmp_path / "in/b.parquet", {"text": TEXTS, "n": range(40)})
    mine_here(tmp_path / "in", tmp_path / "out")
    return tmp_path / "in", tmp_path / "out"


def test_only_missing_units_are_redone(folders):
    inputs, output = folders
    first, second, *_ = sorted(parts(output))
    (output / first).unlink()
    (output / "_documents" / second).unlink()
    before = {name: time for name, time in parts(output).items() if name != second}
    assert read_status(str(output)).record.state == "interrupted"
    record = mine_here(inputs, output)
    assert found(output) == expected(TEXTS)
    assert before.items() <= parts(output).items()
    assert record.counts.documents == len(TEXTS)


def test_the_counts_survive_the_loss_of_the_record(folders):
    inputs, output = folders
    counts = read_status(str(output)).record.counts
    (output / "_run.json").unlink()
    assert mine_here(inputs, output).counts == counts


def test_new_files_are_mined_and_finished_ones_left_alone(folders):
    inputs, output = folders
    before = parts(output)
    os.utime(inputs / "b.parquet")
    mine_here(write_parquet(inputs / "a.parquet", OTHERS).parent, output)
    assert found(output) == expected(OTHERS) + expected(TEXTS)
    assert before.items() < parts(output).items()


def test_a_changed_or_missing_input_is_refused(folders):
    inputs, output = folders
    write_parquet(inputs / "b.parquet", OTHERS)
    with pytest.raises(MinerError, match="b.parquet has changed.*--overwrite"):
        mine_here(inputs, output)
    with pytest.raises(MinerError, match="b.parquet has changed"):
        next(read_sources(str(output)))
    (inputs / "b.parquet").rename(inputs / "c.parquet")
    with pytest.raises(MinerError, match="b.parquet is no longer"):
        mine_here(inputs, output)
    assert found(output) == expected(TEXTS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": Columns(keep=("n",))}, "--keep was unset and is now n"),
        ({"limit": 3}, "--limit was unset and is now 3"),
        ({"settings": replace(EXPLICIT, min_confidence=0.5)}, "--min-confidence was 0.0"),
    ],
)
def test_a_changed_option_is_refused(folders, options, message):
    with pytest.raises(MinerError, match=message):
        mine_here(*folders, **options)


def test_a_model_counts_by_its_content(folders, tmp_path):
    copy = shutil.copytree(EXPLICIT.detector_folder(), tmp_path / "detector")
    settings = replace(EXPLICIT, detector=str(copy))
    assert mine_here(*folders, settings=settings).state == "complete"
    with (copy / "detector.json").open("a") as config:
        config.write("\n")
    with pytest.raises(MinerError, match="the detector was"):
        mine_here(*folders, settings=settings)


def test_a_new_file_cannot_change_the_type_of_a_kept_column(folders, tmp_path):
    inputs, _ = folders
    mine_here(inputs, tmp_path / "kept", Columns(keep=("n",)))
    write_parquet(inputs / "c.parquet", {"text": TEXTS[:1], "n": [0.5]})
    with pytest.raises(MinerError, match="the type of n was int64 and is now double"):
        mine_here(inputs, tmp_path / "kept", Columns(keep=("n",)))


def test_overwrite_removes_only_what_was_mined(folders):
    inputs, output = folders
    old = set(parts(output))
    theirs = [output / name for name in ("part-0.parquet", "notes.txt", "_documents/mine.parquet")]
    for path in theirs:
        path.write_text("precious")
    write_parquet(inputs / "b.parquet", OTHERS)
    mine_here(inputs, output, overwrite=True)
    assert [path.read_text() for path in theirs] == ["precious"] * 3
    assert not old & {path.name for path in output.rglob("*")}
    for path in theirs:
        path.unlink()
    assert found(output) == expected(OTHERS)


def test_a_folder_of_other_parquet_files_is_no_output(folders):
    inputs, _ = folders
    with pytest.raises(MinerError, match="already holds b.parquet"):
        mine_here(inputs, inputs, overwrite=True)


def test_of_two_runs_that_plan_at_once_the_second_stops(folders, tmp_path):
    request, folder = Request((str(folders[0]),), EXPLICIT), OutputFolder(str(tmp_path / "new"))
    first, second = (prepare(request, folder, False) for _ in range(2))
    plan = first.open_ledger(False, None).plan
    with pytest.raises(MinerError, match="Another run"):
        second.open_ledger(False, None)
    assert folder.read_plan() == plan


def test_corrupt_files_are_named_and_are_mined_once_repaired(tmp_path):
    inputs, output = tmp_path / "in", tmp_path / "out"
    for name in "abcd":
        write_parquet(inputs / f"{name}.parquet", TEXTS, row_group_size=35, use_dictionary=False)
    whole = (inputs / "a.parquet").read_bytes()
    page = pq.read_metadata(inputs / "a.parquet").row_group(1).column(0).data_page_offset
    (inputs / "b.parquet").write_bytes(whole[:-20])
    (inputs / "c.parquet").write_bytes(whole[:page] + b"\xff" * 40 + whole[page + 40 :])

    for _ in range(2):
        record = mine_here(inputs, output, unit_bytes=1 << 20)
        assert record.state == "failed"
        assert ["b.parquet" in record.failures[0], "c.parquet" in record.failures[1]] == [True] * 2
        assert found(output) == expected(TEXTS) + expected(TEXTS[:35]) + expected(TEXTS)
    for name in "bc":
        (inputs / f"{name}.parquet").write_bytes(whole)
    record = mine_here(inputs, output)
    assert (record.state, record.counts.documents) == ("complete", 4 * len(TEXTS))
    assert found(output) == expected(TEXTS) * 4


def test_a_truncated_gzip_file_is_named(tmp_path):
    packed = gzip.compress("\n".join(json.dumps({"text": text}) for text in TEXTS).encode())
    (tmp_path / "a.json.gz").write_bytes(packed[:-30])
    (tmp_path / "b.json.gz").write_bytes(packed)
    [failure] = mine_here(tmp_path, tmp_path / "out").failures
    assert "a.json.gz" in failure
    assert found(tmp_path / "out") == expected(TEXTS)


def test_sources_are_read_back_as_they_were_mined(folders):
    inputs, output = folders
    assert pa.concat_tables(read_sources(str(output))).to_pydict() == {
        "source": [str(inputs / "b.parquet")] * len(TEXTS),
        "row": list(range(len(TEXTS))),
        "text": TEXTS,
    }
