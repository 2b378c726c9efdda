"""An input file, and how to tell that it is still the same file."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from miner.errors import MinerError
from miner.pipeline import storage

# Local files up to this size are known by their content, so copying or touching them is harmless.
_SMALL_FILE_BYTES = 8 << 20
_ONE_READ_BYTES = 256 << 10
_VERSION_KEYS = ("ETag", "etag", "md5Hash", "crc32c", "blob_id", "CRC", "LastModified", "mtime")


class BadFile(Exception):
    """A file is corrupt, or is not what its name says. The other files can still be mined."""


@dataclass(frozen=True)
class InputFile:
    """`source` names the file in the output. `url` opens it, and may hold credentials."""

    source: str
    format: str
    size: int
    identity: str
    url: str = field(compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "url"}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "InputFile":
        return cls(**data, url=data["source"])

    def open(self) -> pa.NativeFile:
        if self.size <= _ONE_READ_BYTES:
            return pa.BufferReader(storage.read_bytes(self.url))
        return pa.PythonFile(storage.RetryingFile(self.url), mode="r")

    def check_unchanged(self) -> None:
        if identify(self.url, self.format) != self:
            raise MinerError(
                f"{self.source} has changed since it was listed for mining. "
                "Restore it, or mine again with --overwrite."
            )


def identify(url: str, format: str, info: dict[str, Any] | None = None) -> InputFile:
    """Describe the file as it is now. `info` is its entry in a listing, and saves a request."""
    if storage.is_local(url):
        stat = storage.retrying("read", url, lambda: os.stat(url))
        size, identity = stat.st_size, f"mtime:{stat.st_mtime_ns}"
        if size <= _SMALL_FILE_BYTES:
            identity = f"sha256:{hashlib.sha256(storage.read_bytes(url)).hexdigest()[:32]}"
    else:
        fs, path = storage.locate(url)
        entry = info or storage.retrying("read", url, lambda: fs.info(path))
        size = entry["size"] or 0
        identity = next((f"{key}:{entry[key]}" for key in _VERSION_KEYS if entry.get(key)), "size")
    return InputFile(storage.public(url), format, size, identity, url)
