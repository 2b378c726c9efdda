"""Files on any fsspec URL: bounded retries, atomic writes, and no credentials in messages."""

import contextlib
import io
import os
import re
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

from miner.errors import MinerError

T = TypeVar("T")
U = TypeVar("U")

RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
TEMPORARY_SUFFIX = ".miner-tmp"
_DISK = LocalFileSystem()
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_PERMANENT = (FileNotFoundError, FileExistsError, PermissionError, IsADirectoryError, ValueError)
_SECRETS = (
    re.compile(r"://([^/@]*:[^/@]*@)"),
    re.compile(r"https?://([^/@]*@)"),
    re.compile(r"https?://[^?]*(\?.*)"),
)


class StorageError(MinerError):
    """The disk or the store failed. This says nothing about what the file holds."""


def is_local(url: str) -> bool:
    return "://" not in url


def public(url: str) -> str:
    """The URL without its password or signature."""
    return url if is_local(url) else _redacted(url, url)


def first_line(error: BaseException, url: str = "") -> str:
    """An error as a short clause, free of the credentials in `url` or in any URL it quotes."""
    text = str(getattr(error, "strerror", None) or error).strip() or type(error).__name__
    # An HTTP error quotes its URL re-encoded, where the signature is no longer as it was typed.
    text = re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", _redacted(text, url))
    return "".join(filter(str.isprintable, text.partition("\n")[0])).rstrip(". ")[:300]


def _redacted(text: str, url: str) -> str:
    for pattern in _SECRETS:
        for secret in pattern.findall(url):
            text = text.replace(secret, "")
    return text


def locate(url: str) -> tuple[fsspec.AbstractFileSystem, str]:
    if is_local(url):
        return _DISK, url
    try:
        return fsspec.url_to_fs(url)
    except ImportError as error:
        extra = _EXTRAS.get(url.partition("://")[0])
        remedy = f"Install discourse-miner with its `{extra}` extra" if extra else first_line(error)
        raise MinerError(f"There is no driver for {public(url)}. {remedy}.") from None
    except Exception as error:  # Some drivers connect here, and each has errors of its own.
        raise _failure("open", url, error) from None


def retrying(verb: str, url: str, action: Callable[[], T]) -> T:
    """Call `action`, again after a pause while a remote store fails, then raise StorageError."""
    pauses = [] if is_local(url) else list(RETRY_PAUSES)
    while True:
        try:
            return action()
        except MinerError:
            raise
        except Exception as error:  # The drivers' network errors share no base class.
            if not pauses or isinstance(error, _PERMANENT):
                raise _failure(verb, url, error) from None
            time.sleep(pauses.pop(0))


def _failure(verb: str, url: str, error: Exception) -> StorageError:
    cause = "no such file" if isinstance(error, FileNotFoundError) else first_line(error, url)
    return StorageError(f"Cannot {verb} {public(url)}: {cause}.")


def map_requests(function: Callable[[T], U], items: Iterable[T], remote: bool) -> list[U]:
    """`map`, with many requests in flight when each waits on a network."""
    if not remote:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(32)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def read_bytes(url: str) -> bytes:
    fs, path = locate(url)
    read = _read_local if is_local(url) else fs.cat_file
    return retrying("read", url, lambda: read(path))


def _read_local(path: str) -> bytes:
    """fsspec takes several times as long over a tiny file, and pathlib twice."""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def read_if_there(url: str) -> bytes | None:
    fs, path = locate(url)

    def read() -> bytes | None:
        fs.invalidate_cache()
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            return fs.cat_file(path)
        return None

    return retrying("read", url, read)


def list_names(url: str) -> list[str]:
    """The names in a folder as it is now; none if it does not exist."""
    fs, path = locate(url)

    def names() -> list[str]:
        fs.invalidate_cache()
        try:
            entries = os.listdir(url) if is_local(url) else fs.ls(path, detail=False)
        except FileNotFoundError:
            return []
        return [entry.rstrip("/").rpartition("/")[2] for entry in entries]

    return retrying("list", url, names)


def remove(url: str) -> None:
    fs, path = locate(url)

    def remove_if_there() -> None:
        with contextlib.suppress(FileNotFoundError):
            fs.rm_file(path)

    retrying("remove", url, remove_if_there)


def write_atomically(url: str, data: bytes, replace: bool = True) -> None:
    """Readers see all of `data` or none. Unless `replace`, a file that is there stays as it is."""
    fs, path = locate(url)

    def write() -> None:
        with contextlib.suppress(*(() if replace else (FileExistsError,))):
            if is_local(url):
                _write_then_rename(Path(url), data, replace)
            else:
                fs.pipe_file(path, data, mode="overwrite" if replace else "create")

    retrying("write", url, write)


def _write_then_rename(path: Path, data: bytes, replace: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(temporary, path)
    except FileNotFoundError:
        # Another run on this folder finished, and swept away the temporary file.
        if not path.exists():
            raise
    finally:
        temporary.unlink(missing_ok=True)


class RetryingFile(io.RawIOBase):
    """A seekable file that raises StorageError alone, so a decoder's errors mean corruption."""

    def __init__(self, url: str) -> None:
        fs, path = locate(url)
        self._url = url
        # The decoders buffer for themselves; s3fs would read 50 MiB ahead of each request.
        self._file = retrying("read", url, lambda: fs.open(path, "rb", cache_type="none"))

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return retrying("read", self._url, lambda: self._file.seek(offset, whence))

    def tell(self) -> int:
        return self._file.tell()

    def read(self, size: Any = -1) -> bytes:
        return retrying("read", self._url, lambda: self._file.read(size))

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
