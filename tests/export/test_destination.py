from pathlib import Path

import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from s3fs import S3FileSystem

from miner.cli.main import main
from miner.export import destination, job
from tests.export.mined_folder import Doc, random_docs, write_mined
from tests.pipeline.servers import serving


@pytest.fixture(scope="module")
def mined(tmp_path_factory) -> str:
    return write_mined(tmp_path_factory.mktemp("corpus"), random_docs(20))


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_export_is_replaced_only_when_asked(tmp_path, export, refusal, mined):
    folder = export(mined)
    before = contents(tmp_path)
    assert "--overwrite" in refusal(mined, folder)
    assert contents(tmp_path) == before
    assert main(["export", mined, "-o", str(folder), "--overwrite", "--format", "chat"]) == 0
    assert {path.suffix for path in contents(tmp_path)} == {"", ".md", ".jsonl"}
    assert list(tmp_path.iterdir()) == [folder]


def test_overwrite_never_deletes_what_no_export_wrote(tmp_path, export, refusal, mined):
    folder = export(mined)
    (folder / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert "notes.txt" in refusal(mined, folder, "--overwrite")
    assert "no export wrote" in refusal(mined, tmp_path, "--overwrite")
    assert "no export wrote" in refusal(mined, Path(mined), "--overwrite")
    assert "notes.txt" in refusal(mined, folder / "notes.txt", "--overwrite")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["train/output.json", "train/raw/my_text"])
def test_overwrite_looks_inside_the_splits_folders(export, refusal, mined, name):
    folder = export(mined, "--format", "conll16")
    assert main(["export", mined, "-o", str(folder), "--overwrite", "--format", "conll16"]) == 0
    (folder / name).write_text("a parser's")
    assert name in refusal(mined, folder, "--overwrite")


def test_a_failed_move_puts_the_earlier_export_back(tmp_path, export, refusal, mined, monkeypatch):
    def move_half(fs, source, target, move=destination._move):
        move(fs, source, target)
        if ".partial-" in source:
            Path(target, "README.md").unlink()
            raise OSError("Connection reset")

    folder = export(mined)
    before = contents(tmp_path)
    monkeypatch.setattr(destination, "_move", move_half)
    assert "Connection reset" in refusal(mined, folder, "--overwrite", "--format", "chat")
    assert contents(tmp_path) == before


def test_a_failure_leaves_the_earlier_export_alone(tmp_path, export, refusal, mined, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    folder = export(mined)
    before = contents(tmp_path)
    monkeypatch.setattr(job, "make_card", fill_the_disk)
    assert "No space left" in refusal(mined, folder, "--overwrite", "--format", "chat")
    assert contents(tmp_path) == before


@pytest.fixture
def store(monkeypatch):
    with serving(DomainDispatcherApplication(create_backend_app)) as endpoint:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tests")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
        S3FileSystem.clear_instance_cache()
        yield S3FileSystem()
        S3FileSystem.clear_instance_cache()


def test_both_ends_may_be_on_s3(tmp_path, export, mined, store):
    store.mkdir("exports")
    remote = write_mined(tmp_path / "input", random_docs(20), url="s3://exports/mined")
    for options in (["--format", "conll16"], ["--format", "dissent", "--overwrite"]):
        assert main(["export", remote, "-o", "s3://exports/out", *options]) == 0
    assert main(["report", remote, "-o", "s3://exports/report.html"]) == 0
    store.invalidate_cache()
    stored = {Path(path).name: store.cat_file(path) for path in store.find("exports/out")}
    local = contents(export(mined, "--format", "dissent"))
    assert stored == {path.name: data for path, data in local.items()}
    assert sorted(store.ls("exports")) == ["exports/mined", "exports/out", "exports/report.html"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sense", "Cause"], "no sense 'Cause'"),
        (["--type", "implicit"], "All 60 relations were removed (Another type: 60)"),
        (["--min-per-label", "99", "--max-per-label", "9", "--balance"], "All 60 relations"),
        (["--format", "text"], "no predicted connectives"),
        (["--format", "disrpt", "--balance"], "--balance does not apply"),
        (["--format", "dissent", "--label", "sense1"], "--label does not apply"),
        (["--test", "0.6", "--validation", "0.6"], "more than 1"),
        (["--min-confidence", "80"], "Use 0 to 1"),
        (["--max-per-label", "0"], "Use 1 or more"),
        (["--exclude", "missing.jsonl"], "matches no file"),
    ],
)
def test_bad_options_get_one_line(tmp_path, refusal, mined, options, message):
    assert message in refusal(mined, tmp_path / "out", *options)
    assert not list(tmp_path.iterdir())


def test_bad_mined_folders_get_one_line(tmp_path, export, refusal):
    out = tmp_path / "out"
    assert "not a mined folder" in refusal(str(tmp_path), out)
    assert "no relations" in refusal(write_mined(tmp_path / "empty", [Doc("a", "Hello.")]), out)

    mined = write_mined(tmp_path / "damaged", random_docs(5), random_docs(5, seed=1))
    part = sorted(Path(mined).glob("*.parquet"))[1]
    part.write_bytes(b"not Parquet")
    assert part.name in refusal(mined, out)
    part.unlink()
    assert "1 of 2 files" in refusal(mined, out)
    assert "not complete" in (export(mined, "--partial") / "README.md").read_text()
