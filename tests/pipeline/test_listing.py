"""Which files a folder or a glob stands for."""

import zipfile

import pytest

from miner.errors import MinerError
from miner.pipeline.listing import list_inputs
from tests.pipeline.corpus import expected, found, make_texts, write_parquet
from tests.pipeline.running import mine_here

TEXTS = make_texts(5)


def listed(folder, *inputs):
    files = list_inputs([str(folder / name) for name in inputs]).files
    return [file.url.removeprefix(f"{folder}/") for file in files]


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_a_messy_folder_gives_the_rows_of_its_shards(tmp_path):
    folder = tmp_path / ".cache" / "my corpus [v2]"
    names = ["_day=1/part 0.parquet", "a[1].parquet", "year=2020/x::y.parquet"]
    for name in names:
        write_parquet(folder / name, TEXTS)
    touch(folder, "_SUCCESS", ".a.parquet.crc", "._a.parquet", "_temporary/0/b.parquet")
    touch(folder, "README.md", "notes.txt", "dataset_info.json")
    (folder / "linked.parquet").symlink_to(write_parquet(tmp_path / "blobs/1f2e", TEXTS))
    (folder / "more").symlink_to(write_parquet(tmp_path / "far/c.parquet", TEXTS).parent)
    (folder / "loop").symlink_to(folder)

    record = mine_here(folder, tmp_path / "out")
    names = sorted([*names, "linked.parquet", "more/c.parquet"])
    assert [file.source for file in record.inputs] == [str(folder / name) for name in names]
    assert all(found(tmp_path / "out", folder / name) == expected(TEXTS) for name in names)
    [note] = list_inputs([str(folder)]).notes
    assert "passed over README.md, dataset_info.json, notes.txt" in note


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["a.parquet", "b.jsonl", "c.txt"], "a.parquet"),
        (["a.json.gz", "info.json", "c.txt"], "a.json.gz"),
        (["a.txt", "README.txt", "info.json"], "a.txt"),
        (["a.json", "LICENSE.txt"], "a.json"),
        (["000000_0", "README"], "000000_0"),
    ],
)
def test_a_folder_is_read_in_one_format(tmp_path, names, chosen):
    touch(tmp_path, *names)
    assert listed(tmp_path, "") == [chosen]


def test_globs_and_names_that_look_like_globs(tmp_path):
    touch(tmp_path, "a1.parquet", "a[1].parquet", "sub/a2.parquet", "_side/a3.parquet")
    assert listed(tmp_path, "a[1].parquet") == ["a[1].parquet"]
    assert listed(tmp_path, "a[12].parquet") == ["a1.parquet"]
    assert listed(tmp_path, "**/a?.parquet") == ["a1.parquet", "sub/a2.parquet"]


def test_a_file_named_twice_is_listed_once(tmp_path):
    touch(tmp_path, "a.parquet")
    (tmp_path / "b.parquet").symlink_to(tmp_path / "a.parquet")
    assert listed(tmp_path, "", "a.parquet", "*.parquet") == ["a.parquet"]
    (tmp_path / "here").symlink_to(tmp_path)
    assert listed(tmp_path, "a.parquet", "here/a.parquet") == ["a.parquet"]


@pytest.mark.parametrize("name", ["missing", "missing/*.parquet", "pictures"])
def test_an_input_with_nothing_to_mine_is_named(tmp_path, name):
    touch(tmp_path, "pictures/a.png")
    with pytest.raises(MinerError, match=name.partition("/")[0]):
        listed(tmp_path, name)


@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_outputs_inside_the_input_folder_are_not_read(tmp_path, pattern):
    source = write_parquet(tmp_path / "a.parquet", TEXTS)
    for output in ("mined", "mined", "again"):
        record = mine_here(tmp_path / pattern, tmp_path / output)
        assert ([file.source for file in record.inputs], record.failures) == ([str(source)], [])


def test_a_chained_url(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("texts/a.txt", TEXTS[0])
    mine_here(f"zip://texts::{tmp_path}/a.zip", tmp_path / "out")
    assert found(tmp_path / "out", f"zip://texts/a.txt::{tmp_path}/a.zip") == expected(TEXTS[:1])
