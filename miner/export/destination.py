"""The export's folder, which appears whole or not at all."""

import json
import os
import posixpath
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from miner.errors import MinerError
from miner.pipeline import storage

# Lists what an export wrote, so that --overwrite can tell its files from anyone else's.
MANIFEST = ".miner-export"


class Folder:
    """Writes files under their names relative to the folder."""

    def __init__(self, fs: fsspec.AbstractFileSystem, path: str, stack: ExitStack) -> None:
        self._fs, self._path, self._stack = fs, path, stack
        self._appending: dict[str, IO[bytes]] = {}
        self.names: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._appending

    def create(self, name: str) -> IO[bytes]:
        self.names.add(name)
        path = f"{self._path}/{name}"
        if _has_folders(self._fs):  # on S3 it would create a mistyped bucket
            self._fs.makedirs(posixpath.dirname(path), exist_ok=True)
        return self._fs.open(path, "wb")

    def write(self, name: str, text: str) -> None:
        with self.create(name) as file:
            file.write(text.encode())

    def append(self, name: str, text: str) -> None:
        if name not in self:
            self._appending[name] = self._stack.enter_context(self.create(name))
        self._appending[name].write(text.encode())

    def append_json(self, name: str, value: object) -> None:
        self.append_json_lines(name, json.dumps(value, ensure_ascii=False) + "\n")

    def append_json_lines(self, name: str, lines: str) -> None:
        # JSON allows these in a string, but `str.splitlines` breaks at them.
        for character in "\x85\u2028\u2029":
            lines = lines.replace(character, f"\\u{ord(character):04x}")
        self.append(name, lines)


@contextmanager
def staged_folder(url: str, overwrite: bool) -> Iterator[Folder]:
    """A hidden folder beside `url`, moved there only if the block succeeds."""
    fs, path = storage.locate(url)
    if isinstance(fs, LocalFileSystem):
        path = os.path.realpath(path)
        if os.path.ismount(path) or path == os.getcwd():
            raise MinerError(f"{url} cannot be replaced while in use. Name a new folder inside it.")
    path = path.rstrip("/")
    parent, name = posixpath.split(path)
    if not parent:
        raise MinerError(f"{storage.public(url)} is a whole bucket. Name a folder inside it.")
    _check_replaceable(url, overwrite)
    staging = posixpath.join(parent, f".{name}.partial-{uuid.uuid4().hex[:8]}")
    try:
        with ExitStack() as stack:
            folder = Folder(fs, staging, stack)
            yield folder
            folder.write(MANIFEST, "\n".join(sorted(folder.names)) + "\n")
        _check_replaceable(url, overwrite)  # an export can take hours
        _swap(fs, staging, path)
    except OSError as error:
        cause = storage.first_line(error, url)
        raise MinerError(f"Cannot write {storage.public(url)}: {cause}.") from error
    finally:
        if fs.exists(staging):
            fs.rm(staging, recursive=True)


def _check_replaceable(url: str, overwrite: bool) -> None:
    url = url.rstrip("/")
    entries, name = set(storage.list_names(url)), storage.public(url)
    ours = {MANIFEST}
    if MANIFEST in entries:
        ours.update(storage.read_bytes(f"{url}/{MANIFEST}").decode().splitlines())
    folders = {str(parent) for entry in ours for parent in PurePosixPath(entry).parents}
    for inner in sorted(folders):  # each after its parent
        if inner in entries:
            entries.update(f"{inner}/{entry}" for entry in storage.list_names(f"{url}/{inner}"))
    others = entries - ours - folders
    if foreign := sorted(entry for entry in others if not entry.endswith(".DS_Store")):
        raise MinerError(
            f"{name} holds {foreign[0]!r}, which no export wrote. Choose a new or empty folder."
        )
    if MANIFEST in entries and not overwrite:
        raise MinerError(f"{name} already holds an export. Pass --overwrite, or choose another -o.")


def _swap(fs: fsspec.AbstractFileSystem, staging: str, path: str) -> None:
    if not fs.exists(path):
        _move(fs, staging, path)
        return
    # The earlier export is deleted only once the new one is in its place.
    earlier = ".earlier-".join(staging.rsplit(".partial-", 1))
    _move(fs, path, earlier)
    try:
        _move(fs, staging, path)
    except BaseException:
        if fs.exists(path):
            fs.rm(path, recursive=True)
        _move(fs, earlier, path)
        raise
    fs.rm(earlier, recursive=True)


def _move(fs: fsspec.AbstractFileSystem, source: str, target: str) -> None:
    if _has_folders(fs):
        fs.mv(source, target, recursive=True)
        return
    # A recursive `mv` would try to copy the subfolders, which are not objects.
    files = fs.find(source)
    storage.map_requests(lambda f: fs.cp_file(f, target + f.removeprefix(source)), files, True)
    storage.map_requests(fs.rm_file, files, True)


def _has_folders(fs: fsspec.AbstractFileSystem) -> bool:
    """The drivers of object stores are the asynchronous ones."""
    return not fs.async_impl
