"""A look at every input file before any is mined: its identity, its columns and its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from miner.errors import MinerError
from miner.pipeline import storage
from miner.pipeline.columns import Columns, common_type, holds_text, partition_values
from miner.pipeline.files import BadFile, InputFile, identify
from miner.pipeline.formats.layout import Survey
from miner.pipeline.formats.opening import decoding, open_reader
from miner.pipeline.listing import Found

# Up to this many stored bytes in all, measuring the text exactly takes only seconds.
_THOROUGH_BYTES = 1 << 30


@dataclass
class Corpus:
    """All keyed by source. `surveys` lacks the files that an earlier run has planned."""

    files: dict[str, InputFile] = field(default_factory=dict)
    surveys: dict[str, Survey] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def notes(self) -> list[str]:
        """A file of no bytes is valid, but it is more often a download that failed."""
        hollow = [source for source, file in self.files.items() if not file.size]
        return [f"Files of 0 bytes: {len(hollow):,}, such as {hollow[0]}."] if hollow else []

    def kept_types(
        self, columns: Columns, earlier: Mapping[str, pa.DataType]
    ) -> dict[str, pa.DataType]:
        """One type for each kept column, so that every output file has the same schema."""
        kept = {}
        for name in columns.keep:
            types = [survey.types[name] for survey in self.surveys.values() if name in survey.types]
            types += [earlier[name]] if name in earlier else []
            if not types and not any(name in partition_values(source) for source in self.files):
                for source, survey in self.surveys.items():
                    if survey.documents:
                        raise MinerError(f"Cannot keep {name!r}: {source} has {_only(survey)}.")
            kept[name] = common_type(name, types or [pa.string()])
        return kept


def survey_inputs(
    found: list[Found], columns: Columns, limit: int | None, planned: Mapping[str, InputFile]
) -> Corpus:
    """Raise MinerError if no file can be mined. With a `limit`, look at the first files only."""
    corpus = Corpus()
    remote = not all(storage.is_local(entry.url) for entry in found)

    def identified(entry: Found) -> InputFile | None:
        try:
            return identify(entry.url, entry.format, entry.info)
        except storage.StorageError as error:
            corpus.failures[storage.public(entry.url)] = str(error)
            return None

    def add(file: InputFile, thorough: bool, limit: int | None) -> None:
        try:
            if limit or planned.get(file.source) != file:
                corpus.surveys[file.source] = _survey(file, columns, thorough, limit)
            corpus.files[file.source] = file
        except BadFile as error:
            corpus.failures[file.source] = f"Cannot mine {file.source}: {error}."
        except storage.StorageError as error:
            corpus.failures[file.source] = str(error)

    if limit is None:
        files = list(filter(None, storage.map_requests(identified, found, remote)))
        thorough = sum(file.size for file in files) <= _THOROUGH_BYTES
        storage.map_requests(lambda file: add(file, thorough, None), files, remote)
    else:
        for file in filter(None, map(identified, found)):
            add(file, False, limit)
            limit -= corpus.surveys[file.source].documents if file.source in corpus.files else 0
            if limit <= 0:
                break
    if not corpus.files:
        raise MinerError(corpus.failures[min(corpus.failures)])
    corpus.files = dict(sorted(corpus.files.items()))
    corpus.surveys = dict(sorted(corpus.surveys.items()))
    return corpus


def _survey(file: InputFile, columns: Columns, thorough: bool, limit: int | None) -> Survey:
    if file.size == 0 and file.format != "txt":
        return Survey([], 0)
    with decoding():
        survey = open_reader(file, columns, {}).survey(thorough, limit)
    if not survey.documents:
        return survey
    for option, name in (("--text-column", columns.text), ("--id-column", columns.id)):
        if name is not None and name not in survey.types:
            raise BadFile(f"there is no column {name!r}, {_only(survey)}. Pass {option}")
    if not holds_text(text_type := survey.types[columns.text]):
        raise BadFile(f"column {columns.text!r} holds {text_type}, not text. Pass --text-column")
    if columns.id is not None and pa.types.is_nested(id_type := survey.types[columns.id]):
        raise BadFile(f"column {columns.id!r} holds {id_type}, not ids. Pass another --id-column")
    return survey


def _only(survey: Survey) -> str:
    return "only " + (", ".join(survey.names) or "no columns")
