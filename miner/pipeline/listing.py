"""From the files, folders and globs that a user names to the files to mine."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.output import PLAN_FOLDER

# A folder is read in the first of these forms that it holds. Plain .json comes late because it is
# mostly metadata; Hive and Impala write Parquet with no suffix.
_FORMS = [
    (format, re.compile(ending + r"(::.*)?$", re.I))  # A chained URL goes on after the name.
    for format, ending in (
        ("parquet", r"\.(parquet|parq|pq)"),
        ("jsonl", r"\.((jsonl|ndjson)(\.gz|\.zstd?)?|json(\.gz|\.zstd?))"),
        ("txt", r"\.txt"),
        ("jsonl", r"\.json"),
        ("parquet", r"(^|/)[^./]+"),
    )
]
_PAPERWORK = re.compile(r"(^|/)(readme|licen[sc]e)(\.\w+)?$", re.I)
# Hive partition folders such as `_day=1` are data.
_HIDDEN = re.compile(r"(^|/)(\.|_[^/=]*(/|$))")
_FORMATS = "Parquet, JSON Lines (.jsonl or .json, also .gz or .zst) or .txt"


@dataclass(frozen=True)
class Found:
    url: str
    format: str
    info: dict[str, Any] | None = None


@dataclass
class Listing:
    files: list[Found] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def list_inputs(inputs: Sequence[str], output: str | None = None) -> Listing:
    """Each file once, sorted by name. Nothing in `output` or in an earlier output is listed."""
    listing = Listing()
    real_folder = cache(os.path.realpath)

    def true_name(url: str) -> str:
        if not storage.is_local(url):
            return url
        if os.path.islink(url):
            return os.path.realpath(url)
        folder, name = os.path.split(url)
        return os.path.join(real_folder(folder), name)

    distinct: dict[str, Found] = {}
    found = [file for url in inputs for file in _files_of(url, output, listing.notes)]
    for file in sorted(found, key=lambda file: storage.public(file.url)):
        distinct.setdefault(true_name(file.url), file)
    listing.files = list(distinct.values())
    if repeats := len(found) - len(distinct):
        listing.notes.append(f"Passed over {repeats:,} second names of files already listed.")
    [(source, count)] = Counter(storage.public(file.url) for file in listing.files).most_common(1)
    if count > 1:
        raise MinerError(f"Inputs at {source} differ only in their credentials. Name it once.")
    return listing


def _files_of(url: str, output: str | None, notes: list[str]) -> list[Found]:
    name = storage.public(url)
    entries = _local_entries(url) if storage.is_local(url) else _remote_entries(url)
    if not entries:
        raise MinerError(f"No input at {name}. Pass a file, a folder or a glob that holds files.")
    if url in entries:
        formats = (format for format, pattern in _FORMS if pattern.search(name))
        return [Found(url, next(formats, "parquet"), entries[url])]

    visible = _without_side_files(entries, url, output)
    for format, pattern in _FORMS:
        chosen = {path for path in visible if pattern.search(path) and not _PAPERWORK.search(path)}
        if not chosen:
            continue
        if others := sorted(set(visible) - chosen):
            examples = ", ".join(path.rpartition("/")[2] for path in others[:3])
            more = f" and {len(others) - 3:,} more" if len(others) > 3 else ""
            notes.append(f"Reading the {format} files of {name}; passed over {examples}{more}.")
        return [Found(path, format, entries[path]) for path in chosen]
    raise MinerError(f"There is nothing to mine in {name}. Pass {_FORMATS} files.")


def _without_side_files(entries: dict[str, Any], url: str, output: str | None) -> list[str]:
    marker = f"/{PLAN_FOLDER}/"
    outputs = {path.partition(marker)[0] + "/" for path in entries if marker in path}
    if output and not f"{url}/".startswith(f"{output}/"):
        outputs.add(f"{output}/")
    # What the user typed may lie in a hidden folder, such as ~/.cache.
    typed = os.path.commonprefix([url + "/", *entries]).rfind("/") + 1
    mined = tuple(outputs)
    return [p for p in entries if not _HIDDEN.search(p[typed:]) and not p.startswith(mined)]


def _local_entries(url: str) -> dict[str, Any]:
    # A name such as a[1].parquet is a glob only if no file has that name.
    matches = [url] if os.path.lexists(url) else sorted(glob.glob(url, recursive=True))
    # A glob does not match the plans that mark earlier outputs, so look for those too.
    plans = {os.path.join(os.path.dirname(match), PLAN_FOLDER) for match in matches}
    matches += filter(os.path.isdir, plans)
    seen: set[str] = set()
    return dict.fromkeys(path for match in matches for path in _walk(match, seen))


def _walk(path: str, seen: set[str]) -> Iterator[str]:
    """Unlike fsspec's `find`, follows links, and visits each folder once."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in seen:
        seen.add(real)
        for name in sorted(storage.list_names(path)):
            if name == PLAN_FOLDER or not _HIDDEN.search(name):
                yield from _walk(os.path.join(path, name), seen)


def _remote_entries(url: str) -> dict[str, Any]:
    fs, root = storage.locate(url)

    def entries() -> dict[str, Any]:
        fs.invalidate_cache()
        try:
            info = fs.info(root)
        except FileNotFoundError:
            matches = fs.glob(root, detail=True) if glob.has_magic(root) else {}
        else:
            matches = {root: info}
        files: dict[str, Any] = {}
        for path, info in matches.items():
            files |= fs.find(path, detail=True) if info["type"] == "directory" else {path: info}
        return files

    # The driver's paths lack the protocol, the host and any chained URL, so put those back.
    before, _, after = url.rpartition(root)
    found = storage.retrying("list", url, entries)
    return {before + path + after: info for path, info in found.items()}
