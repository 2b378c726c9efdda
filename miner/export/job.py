"""One export, from mined output to a finished folder."""

from miner.errors import MinerError
from miner.export.card import make_card
from miner.export.conll16 import write_conll16
from miner.export.destination import Folder, staged_folder
from miner.export.disrpt import write_disrpt
from miner.export.documents import read_documents
from miner.export.options import PAIR_FORMATS, ExportOptions
from miner.export.pair_formats import write_pairs
from miner.export.pairs import make_pairs
from miner.export.selection import check_senses
from miner.export.tally import Tally
from miner.export.text import write_text
from miner.export.tokenised import tokenise_documents
from miner.mined import MinedRun


def export(mined: MinedRun, url: str, options: ExportOptions, overwrite: bool = False) -> Tally:
    """Write the export and its card to the folder `url`. On any error, write nothing."""
    options.check()
    check_senses(mined, options.sense)
    if (
        options.format == "text"
        and not options.tag
        and not mined.record.counts.relations["implicit"]
    ):
        raise MinerError(
            "This run has no predicted connectives to write in. "
            "Pass --tag to tag the explicit ones, or mine with --relations all."
        )
    tally = Tally()
    with staged_folder(url, overwrite) as folder:
        _write(mined, options, tally, folder)
        if not tally.written:
            raise MinerError(_why_empty(tally))
        folder.write("README.md", make_card(mined, options, tally))
    return tally


def _write(mined: MinedRun, options: ExportOptions, tally: Tally, folder: Folder) -> None:
    if options.format in PAIR_FORMATS:
        write_pairs(make_pairs(mined, options, tally), options, folder)
        return
    documents = read_documents(mined, options, tally)
    if options.format == "text":
        write_text(documents, options.tag, mined.language, folder)
    else:
        write = write_disrpt if options.format == "disrpt" else write_conll16
        write(tokenise_documents(documents, mined.language, folder), folder)


def _why_empty(tally: Tally) -> str:
    if not tally.read:
        return "The run found no relations, so there is nothing to export. Mine more text."
    reasons = "; ".join(f"{reason}: {n:,}" for reason, n in tally.removed.most_common(3) if n)
    return f"All {tally.read:,} relations were removed ({reasons}). Loosen the options."
