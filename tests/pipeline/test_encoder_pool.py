"""Both pools together, with the default model."""

from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from miner.pipeline.record import read_record
from miner.settings import Settings
from miner.stages import EncoderStage, TreeStage, fetch_encoder
from tests.pipeline.corpus import documents, found, make_texts, parts, write_parquet
from tests.pipeline.hooks import POISON
from tests.pipeline.running import actors, finish, miner, start, wait_until, with_hook

TEXTS = make_texts(48)


@cache
def stages():
    settings = Settings()
    fetch_encoder(settings)
    return TreeStage(settings), EncoderStage(settings, device="cpu", threads=1)


def undisturbed(output, texts):
    """The rows from calling the stages on the texts of each of the output's units in turn."""
    trees, encoder = stages()
    rows = []
    for path in sorted((output / "_documents").iterdir()):
        members = pq.read_table(path)["row"].to_pylist()
        batch = pa.array([texts[row] for row in members], pa.large_string())
        for relation in encoder(trees(batch)).relations.to_pylist():
            rows.append({"row": members[relation.pop("document")]} | relation)
    return rows


@pytest.fixture
def command(tmp_path):
    stages()
    return ["run", write_parquet(tmp_path / "a.parquet", TEXTS), "-o", tmp_path / "out"]


def test_both_kinds_of_actor_die_and_the_rows_stay_the_same(cluster, command, tmp_path):
    output = tmp_path / "out"
    driver = start(*command, "--unit-kb", 1)
    wait_until(lambda: parts(output), driver)
    victims = [*actors("TreeWorker"), *actors("EncoderWorker")]
    assert len(victims) == 3
    for victim in victims[:2]:
        victim.kill()
    finish(driver)
    assert found(output) == undisturbed(output, TEXTS)
    counts = read_record(str(output)).counts
    assert counts.mined == len(TEXTS)
    assert 0 < counts.relations["explicit"] < counts.relations.total()


def test_a_cluster_with_no_gpu_is_refused(cluster, command):
    assert "offers a GPU" in miner(*command, "--device", "cuda", code=1).stderr


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing(cluster, command, tmp_path):
    for workers in (1, 2):
        miner(*command, "-o", tmp_path / str(workers), "--unit-kb", 2, "--workers", workers)
    assert found(tmp_path / "1") == found(tmp_path / "2") != []


@pytest.mark.slow
def test_a_document_that_breaks_the_encoder_is_isolated(cluster, command, tmp_path):
    write_parquet(tmp_path / "a.parquet", [TEXTS[0], POISON, TEXTS[1]])
    miner(*command, env=with_hook("break_encoder"))
    assert documents(tmp_path / "out")["skipped"].to_pylist() == [None, "crashed", None]
    assert found(tmp_path / "out") == undisturbed(tmp_path / "out", [TEXTS[0], None, TEXTS[1]])


@pytest.mark.slow
def test_the_gpu_pool_is_chosen_and_fed(bare_head, command, tmp_path):
    bare_head.add_node(num_cpus=1)
    bare_head.add_node(num_cpus=0, num_gpus=1)
    miner(*command, "--unit-kb", 1, env=with_hook("encode_on_cpu"))
    assert read_record(str(tmp_path / "out")).device == "cuda"
    assert found(tmp_path / "out") == undisturbed(tmp_path / "out", TEXTS)
