"""The output of `miner run`, read a batch at a time from any fsspec URL."""

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.output import DOCUMENTS_FOLDER
from miner.pipeline.record import RunRecord, read_record
from miner.pipeline.sources import read_sources
from miner.schema import DOCUMENTS, RELATIONS
from miner.settings import Settings
from miner.text.language import Language

# Small files are read together up to this size, since each batch costs Polars a fixed time.
BATCH_BYTES = 8 << 20


class Batch(NamedTuple):
    """Some documents, those with no relation too, and all of their relations."""

    documents: pl.DataFrame
    relations: pl.DataFrame


@dataclass(frozen=True)
class MinedRun:
    url: str
    record: RunRecord
    parts: list[str]  # a file of each name is in the folder, and another in `_documents`

    @property
    def is_partial(self) -> bool:
        return self.record.state != "complete" or len(self.parts) != self.record.units

    @cached_property
    def language(self) -> Language:
        """A run with its own detector ignores --language, which then need not be a bundled one."""
        try:
            return Language.load(self.record.options["language"])
        except MinerError:
            return Language.load(Settings.language)

    @cached_property
    def input_folder(self) -> str:
        """The folder that holds every input file, with its final slash."""
        shared = posixpath.commonprefix([file.source for file in self.record.inputs])
        return shared[: shared.rfind("/") + 1]

    @property
    def models(self) -> dict[str, str]:
        """Each model's name and content fingerprint, by its role. No folder's path is given."""
        options = self.record.options
        roles = {
            "detector": ("Connective detector", options.get("detector") or options["language"]),
            "model": ("Implicit-relation model", options.get("model") or ""),
        }
        return {
            roles[key][0]: f"{posixpath.basename(roles[key][1].rstrip('/'))} ({fingerprint})"
            for key, fingerprint in self.record.models.items()
        }

    def batches(self, kept: Sequence[str] = (), with_text: bool = False) -> Iterator[Batch]:
        """The schema's columns, with `kept` and `text` on the documents if asked for.

        Text comes from the input files, and raises MinerError if one has changed.
        """
        texts = read_sources(self.url) if with_text else None
        columns = list(dict.fromkeys([*DOCUMENTS.names, *kept]))
        pending: list[Batch] = []
        size = 0
        for name in tqdm(self.parts, unit="file", leave=False, delay=1, disable=None):
            documents = self._read(f"{DOCUMENTS_FOLDER}/{name}", columns)
            if texts is not None and documents.height:
                documents = self._with_text(documents, texts)
            pending.append(Batch(documents, self._read(name, RELATIONS.names)))
            size += sum(int(frame.estimated_size()) for frame in pending[-1])
            if size >= BATCH_BYTES or name == self.parts[-1]:
                yield Batch(*(pl.concat(each, rechunk=True) for each in zip(*pending, strict=True)))
                pending, size = [], 0

    def scan(self, column: str, of_documents: bool = False) -> Iterator[pl.DataFrame]:
        """One column, a file at a time. The documents' come with their `words`."""
        for name in self.parts:
            if of_documents:
                yield self._read(f"{DOCUMENTS_FOLDER}/{name}", [column, "words"])
            else:
                yield self._read(name, [column])

    def _read(self, name: str, columns: list[str]) -> pl.DataFrame:
        url = f"{self.url}/{name}"
        try:
            with storage.RetryingFile(url) as file:
                return pl.DataFrame(pq.ParquetFile(file).read(columns).select(columns))
        except (pa.ArrowException, OSError, KeyError):
            raise MinerError(
                f"{storage.public(url)} is not as `miner run` wrote it. Remove it and run again."
            ) from None

    def _with_text(self, documents: pl.DataFrame, texts: Iterator[pa.Table]) -> pl.DataFrame:
        table = next((table for table in texts if table.num_rows), None)
        origins = documents.select("source", "row")
        if table is None or not origins.equals(pl.DataFrame(table).select("source", "row")):
            raise MinerError(
                f"The documents of {storage.public(self.url)} do not match its inputs. "
                "Let the run finish, or mine again with --overwrite."
            )
        return documents.with_columns(text=pl.Series(table["text"]))


def open_mined(url: str, partial: bool = False) -> MinedRun:
    """Raise MinerError if `url` holds no run, or an unfinished one and not `partial`."""
    url = url.rstrip("/")
    record = read_record(url)
    names = set(storage.list_names(url)) & set(storage.list_names(f"{url}/{DOCUMENTS_FOLDER}"))
    parts = sorted(name for name in names if name.endswith(".parquet") and record.tag in name)
    mined = MinedRun(url, record, parts)
    if not parts or (mined.is_partial and not partial):
        state = "missing files" if record.state == "complete" else record.state
        raise MinerError(
            f"The run in {storage.public(url)} is not complete ({state}; {len(parts):,} of "
            f"{record.units:,} files). Repeat its `miner run` command"
            + (", or pass --partial to use what is there." if parts else ".")
        )
    return mined


def sense_at(level: int) -> pl.Expr:
    """The first `level` parts of the `sense` column."""
    return pl.col("sense").str.split(".").list.head(level).list.join(".")


def connective_form(language: Language) -> pl.Expr:
    """The `connective` column without its case and spacing."""
    return lower_case(one_line(pl.col("connective")), language)


def one_line(text: pl.Expr) -> pl.Expr:
    """Every run of white space and control characters becomes one space."""
    return text.str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()


def lower_case(text: pl.Expr, language: Language) -> pl.Expr:
    """By the language's own alphabet: Turkish pairs I with ı, and İ with i."""
    for small, capital in zip(language.alphabet, language.capitals, strict=True):
        if capital.lower() != small:
            text = text.str.replace_all(capital, small, literal=True)
    return text.str.to_lowercase()


def upper_case(text: pl.Expr, language: Language) -> pl.Expr:
    for small, capital in zip(language.alphabet, language.capitals, strict=True):
        if small.upper() != capital:
            text = text.str.replace_all(small, capital, literal=True)
    return text.str.to_uppercase()


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy to keep across batches. A few filtered strings keep their whole batch in memory."""
    return pl.DataFrame(rows.to_arrow())


def stable_hash(texts: pl.Series) -> pl.Series:
    """64 bits of BLAKE2b. Polars' own hash may change with its version."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return pl.Series([int.from_bytes(digest) for digest in digests], dtype=pl.UInt64)
