"""S3 and HTTP, against servers that the tests start."""

import os
import uuid
from pathlib import Path

import fsspec
import pytest
import s3fs
from huggingface_hub import hf_hub_download
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.utils import send_file
from werkzeug.wrappers import Request, Response

from miner.errors import MinerError
from miner.pipeline import files, storage
from miner.pipeline.workers import UnreadableInput
from tests.pipeline.corpus import documents, expected, found, make_texts, write_parquet
from tests.pipeline.running import mine_here, miner
from tests.pipeline.servers import Unreliable, serving

TEXTS = make_texts(60)
SECRET = "made-up-secret-for-tests"


@pytest.fixture
def store(monkeypatch):
    store = Unreliable(DomainDispatcherApplication(create_backend_app))
    with serving(store) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tests")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        # The driver's own retries would hide the faults from ours.
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
        monkeypatch.setattr(storage, "RETRY_PAUSES", (0,) * 12)
        s3fs.S3FileSystem.clear_instance_cache()
        yield store
        s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def bucket(store, tmp_path):
    url = f"s3://{uuid.uuid4().hex}"
    fsspec.filesystem("s3").mkdir(url)
    shard = write_parquet(tmp_path / "a.parquet", TEXTS, row_group_size=35).read_bytes()
    for name in ("in/a [1].parquet", "in/b.parquet", "in/_SUCCESS"):
        storage.write_atomically(f"{url}/{name}", shard)
    return url


def download(url, folder):
    fs = fsspec.filesystem("s3")
    fs.invalidate_cache()
    fs.get(url, str(folder), recursive=True)
    return folder


def holds_secret(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert paths
    return [path for path in paths if SECRET.encode() in path.read_bytes()]


def test_a_run_on_an_unreliable_store(store, bucket, tmp_path):
    store.rate = 0.15
    result = miner(
        "run", f"{bucket}/in", "-o", f"{bucket}/out", "--relations", "explicit", "--unit-kb", 4
    )
    store.rate = 0
    assert len(store.faults) == 3
    assert found(download(f"{bucket}/out", tmp_path / "out")) == expected(TEXTS) * 2
    assert SECRET not in result.stdout + result.stderr
    assert not holds_secret(tmp_path / "out")
    assert not holds_secret(Path(os.environ["RAY_TMPDIR"], "ray/session_latest/logs"))


def test_faults_in_the_middle_of_a_file_are_retried(store, bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_ONE_READ_BYTES", 0)
    store.rate = 0.3
    record = mine_here(f"{bucket}/in/*.parquet", f"{bucket}/in/out")
    assert mine_here(f"{bucket}/in", f"{bucket}/in/out").counts == record.counts
    store.rate = 0
    assert (record.state, len(store.faults)) == ("complete", 3)
    assert found(download(f"{bucket}/in/out", tmp_path / "out")) == expected(TEXTS) * 2


@pytest.mark.parametrize(
    ("method", "name", "error"),
    [("PUT", "-000003.parquet", storage.StorageError), ("GET", "b.parquet", UnreadableInput)],
)
def test_an_outage_ends_the_run_and_is_not_taken_for_corruption(
    store, bucket, tmp_path, monkeypatch, method, name, error
):
    monkeypatch.setattr(files, "_ONE_READ_BYTES", 0)
    requests = []

    def once_mining_has_begun(*request):
        requests.append(request[1])
        begun = any("/part-" in path for path in requests)
        return begun and request[0] == method and request[1].endswith(name)

    store.rate, store.aim = 1, once_mining_has_begun
    with pytest.raises(error, match=f"Cannot (read|write) s3://.*{name}"):
        mine_here(f"{bucket}/in", f"{bucket}/out")
    store.rate = 0
    assert mine_here(f"{bucket}/in", f"{bucket}/out").state == "complete"
    assert found(download(f"{bucket}/out", tmp_path / "out")) == expected(TEXTS) * 2


def test_a_changed_object_is_refused_until_overwritten(bucket, tmp_path):
    mine_here(f"{bucket}/in", f"{bucket}/out")
    shard = write_parquet(tmp_path / "b.parquet", TEXTS[:9]).read_bytes()
    storage.write_atomically(f"{bucket}/in/b.parquet", shard)
    with pytest.raises(MinerError, match="b.parquet has changed"):
        mine_here(f"{bucket}/in", f"{bucket}/out")
    mine_here(f"{bucket}/in", f"{bucket}/out", overwrite=True)
    rows = found(download(f"{bucket}/out", tmp_path / "out"))
    assert rows == expected(TEXTS) + expected(TEXTS[:9])


def test_a_file_is_created_only_once(bucket, tmp_path):
    for url in (f"{bucket}/once", str(tmp_path / "once")):
        storage.write_atomically(url, b"first", replace=False)
        storage.write_atomically(url, b"second", replace=False)
        assert storage.read_bytes(url) == b"first"


@pytest.mark.slow
def test_an_input_on_the_hub(tmp_path):
    """The encoder's own repository has a text file, and the other tests download it anyway."""
    mine_here("hf://FacebookAI/roberta-base/merg*.txt", tmp_path / "out")
    text = Path(hf_hub_download("FacebookAI/roberta-base", "merges.txt")).read_text("utf-8")
    assert found(tmp_path / "out") == expected([text])
    assert documents(tmp_path / "out")["source"].to_pylist() == [
        "hf://FacebookAI/roberta-base/merges.txt"
    ]


def test_the_secrets_of_a_url_reach_no_file_and_no_message(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "RETRY_PAUSES", ())
    shard = write_parquet(tmp_path / "a.parquet", TEXTS)

    @Request.application
    def site(request):
        allowed = request.args["signature"] == request.authorization.password == SECRET
        found_it = allowed and request.path == "/a.parquet"
        return send_file(shard, request.environ) if found_it else Response(status=403)

    with serving(site) as address:
        url = address.replace("//", f"//reader:{SECRET}@") + "/{}.parquet?signature=" + SECRET
        mine_here(url.format("a"), tmp_path / "out")
        with pytest.raises(MinerError, match="b.parquet") as refusal:
            mine_here(url.format("b"), tmp_path / "other")
    assert found(tmp_path / "out", f"{address}/a.parquet") == expected(TEXTS)
    assert SECRET not in str(refusal.value)
    assert not holds_secret(tmp_path / "out")
