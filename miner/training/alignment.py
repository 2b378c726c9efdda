"""Line a labelled corpus up with the tokens that mining would find in its text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from miner.detector.arguments import DICE_FOR_RIGHT
from miner.detector.lexicon import Anchors
from miner.text.language import Language
from miner.text.segments import Segments, segment
from miner.text.tokens import HYPHENATED, PUNCTUATION, letter_total, running_total
from miner.training.corpus import Document, Relation, Spans

Ranges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class AlignedRelation:
    """A relation's spans as token ranges of the whole batch."""

    relation: Relation
    connective: Ranges
    arg1: Ranges
    arg2: Ranges


class Aligned:
    def __init__(self, documents: list[Document], language: Language) -> None:
        self.documents = documents
        texts = pa.array([document.text for document in documents], pa.large_string())
        self.segments: Segments = segment(texts, language)
        tokens = self.segments.tokens
        self.document = self.segments.document[self.segments.sentence]
        self.is_word = tokens.shape != PUNCTUATION
        self.word_total = running_total(self.is_word)
        self.letter_total = letter_total(tokens).tolist()  # `dice` reads it item by item
        self.word_class = np.full(len(self.document), -1)  # -1 where the corpus gives none
        self.starts_clause = np.zeros(len(self.document), bool)
        self.relations: list[AlignedRelation] = []
        for index, document in enumerate(documents):
            self._add(document, *tokens.document_starts[index : index + 2])

    def _add(self, document: Document, first: int, stop: int) -> None:
        starts, ends = self.segments.tokens.start[first:stop], self.segments.tokens.end[first:stop]

        def ranges(spans: Spans) -> Ranges:
            return tuple(
                (
                    int(first + ends.searchsorted(start, "right")),
                    int(first + starts.searchsorted(end)),
                )
                for start, end in spans
            )

        if document.words:
            word_starts = np.array([word.start for word in document.words])
            # A compound such as eye-tracking takes the class of its last part.
            is_compound = self.segments.tokens.flags[first:stop] & HYPHENATED != 0
            word = word_starts.searchsorted(np.where(is_compound, ends - 1, starts), "right") - 1
            is_clitic = self.segments.tokens.initial[first:stop] == ord("'")
            word[is_clitic] = word_starts.searchsorted(ends[is_clitic] - 1, "right") - 1
            self.word_class[first:stop] = np.array([w.word_class for w in document.words])[word]
            clause_starts = [word.start for word in document.words if word.starts_clause]
            self.starts_clause[first:stop] = np.isin(starts, clause_starts)
        for relation in document.relations:
            spans = relation.connective_spans, relation.arg1, relation.arg2
            aligned = AlignedRelation(relation, *map(ranges, spans))
            self.relations.append(aligned)
            # The connective belongs to Arg2's clause, whether it opens it or closes it.
            for clause in aligned.arg1, aligned.arg2 + aligned.connective:
                if clause and not any(word.starts_clause for word in document.words[:1]):
                    edges = min(clause)[0], max(clause)[1]
                    self.starts_clause[[edge for edge in edges if edge < stop]] = True

    def explicit_at(self, anchors: Anchors) -> list[list[AlignedRelation]]:
        """For each anchor, the explicit relations that have exactly its connective."""
        gold: dict[tuple[int, ...], list[AlignedRelation]] = {}
        for aligned in self.relations:
            if aligned.relation.type == "explicit" and aligned.connective:
                parts = aligned.connective
                second = parts[1:] or ((parts[0][1], parts[0][1]),)
                gold.setdefault((*parts[0], *second[0], len(second)), []).append(aligned)
        return [gold.get((*key, 1), []) for key in np.column_stack(anchors[1:]).tolist()]

    def implicit_at(self, anchors: Anchors) -> list[list[AlignedRelation]]:
        """For each site, the implicit and entity relations whose later argument starts there."""
        gold: dict[int, list[AlignedRelation]] = {}
        for aligned in self.relations:
            is_unmarked = aligned.relation.type in ("implicit", "entrel")
            if is_unmarked and aligned.arg1 and aligned.arg2 and aligned.arg1[0] < aligned.arg2[0]:
                gold.setdefault(self.word_total[aligned.arg2[0][0]], []).append(aligned)
        return [gold.get(words, []) for words in self.word_total[anchors.start]]

    def has_arguments(
        self, gold: AlignedRelation, start1: int, end1: int, start2: int, end2: int
    ) -> bool:
        one = self.dice(start1, end1, ((start2, end2),), gold.arg1)
        return min(one, self.dice(start2, end2, gold.connective, gold.arg2)) >= DICE_FOR_RIGHT

    def dice(self, start: int, end: int, holes: Ranges, gold: Ranges) -> float:
        """The overlap in letters of a gold argument with a range that has holes cut out."""
        total = self.letter_total

        def letters(first: int, stop: int) -> int:
            first, stop = max(first, start), min(stop, end)
            if first >= stop:
                return 0
            cut = sum(max(0, total[min(b, stop)] - total[max(a, first)]) for a, b in holes)
            return max(0, total[stop] - total[first] - cut)

        sizes = letters(start, end) + sum(total[stop] - total[first] for first, stop in gold)
        return 2 * sum(letters(*piece) for piece in gold) / max(sizes, 1)
