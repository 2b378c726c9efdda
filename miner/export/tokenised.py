"""Documents as tokens and sentences, for the shared tasks' formats."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
import pyarrow as pa

from miner.export.destination import Folder
from miner.export.documents import Document
from miner.text.language import Language
from miner.text.segments import segment

_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True)
class Tokenised:
    """Tokens and sentences count from 0 in the document; offsets are code points."""

    document: Document
    name: str  # unique in the export, and safe as a file name
    split: str  # the shared tasks call validation "dev"
    starts: list[int]
    ends: list[int]
    words: list[str]
    sentence_of: list[int]
    sentences: list[range]
    opens_paragraph: list[bool]  # per sentence

    def tokens_in(self, spans: list[dict[str, int]]) -> list[int]:
        """The tokens that the spans touch, in order."""
        ranges = (
            range(bisect_right(self.ends, span["start"]), bisect_left(self.starts, span["end"]))
            for span in spans
        )
        return sorted(set().union(*ranges))

    def raw(self, tokens: range) -> str:
        """The text of a run of tokens as it was written, on one line."""
        text = self.document.text[self.starts[tokens[0]] : self.ends[tokens[-1]]]
        return _SPACE.sub(" ", text)


def tokenise_documents(
    batches: Iterable[list[Document]], language: Language, folder: Folder
) -> Iterator[Tokenised]:
    """Also writes documents.jsonl, which leads from each name back to its source."""
    numbers = count(1)
    for documents in batches:
        segments = segment(pa.array([each.text for each in documents], pa.large_string()), language)
        tokens = segments.tokens
        for document, (first, last) in zip(
            documents, pairwise(tokens.document_starts), strict=True
        ):
            if first == last:
                continue
            # Ids may repeat, or hold anything at all.
            name = f"{re.sub(r'[^A-Za-z0-9]+', '_', document.doc_id)[-60:]}_{next(numbers)}"
            origin = {"doc_id": document.doc_id, "source": document.source, "row": document.row}
            folder.append_json("documents.jsonl", {"name": name, **origin})
            starts, ends = tokens.start[first:last].tolist(), tokens.end[first:last].tolist()
            sentence = segments.sentence[first:last]
            low, high = sentence[0], sentence[-1] + 1
            edges = (segments.sentence_starts[low : high + 1] - first).tolist()
            yield Tokenised(
                document,
                name,
                "dev" if document.split == "validation" else document.split,
                starts,
                ends,
                [_SPACE.sub("_", document.text[a:b]) for a, b in zip(starts, ends, strict=True)],
                (sentence - low).tolist(),
                [range(*pair) for pair in pairwise(edges)],
                (np.diff(segments.paragraph[low:high], prepend=-1) != 0).tolist(),
            )
