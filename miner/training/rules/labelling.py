"""Turn a treebank into documents with rule-labelled relations."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from miner.detector.word_classes import NAMES
from miner.text.language import Language
from miner.text.segments import segment
from miner.training.conllu import read_sentences, to_document
from miner.training.corpus import Document, Relation, Spans, span_text, word_spans
from miner.training.rules.roles import BY_ROLE, Arguments
from miner.training.rules.rulebook import Rule, Rulebook
from miner.training.rules.trees import Tree

_SENTENCES = 30  # in a document; the trainer's folds are made of documents
_CLASS_OF_ROLE = {
    "coordinator": "clause_coordinator",
    "postposition": "subordinator",
    "suffix": "adverbial_gerund",
}


def label_treebank(path: Path, book: Rulebook, language: Language) -> list[Document]:
    """Most treebanks are shuffled, so an Arg1 in the sentence before teaches only its place."""
    sentences = list(read_sentences(path))
    for before, sentence in zip(sentences, sentences[1:], strict=False):
        # With no final punctuation, only a line break keeps two sentences apart.
        sentence.starts_paragraph |= before.rows[-1][1].upos != "PUNCT"
    documents = []
    for first in range(0, len(sentences), _SENTENCES):
        group = sentences[first : first + _SENTENCES]
        document = replace(to_document(path, group), relations=[])
        segments = segment(pa.array([document.text], pa.large_string()), language)
        keys = dict(zip(segments.tokens.start.tolist(), segments.key.tolist(), strict=True))
        offset, previous = 0, Spans()
        for tree in map(Tree, group):
            placed = _PlacedTree(tree, document, offset, language)
            placed.label(book, keys, previous)
            offset, previous = offset + tree.words[-1][-1] + 1, placed.spans(range(len(tree)))
        documents.append(document)
    return documents


class _PlacedTree:
    """A tree whose words start at `offset` among a document's words."""

    def __init__(self, tree: Tree, document: Document, offset: int, language: Language) -> None:
        self.tree, self.document = tree, document
        self.words = [[offset + word for word in words] for words in tree.words]
        to_small = str.maketrans(language.capitals, language.alphabet)
        texts = (span_text(document.text, self.spans(range(at, at + 1))) for at in range(len(tree)))
        self.forms = [text.translate(to_small) for text in texts]

    def spans(self, tokens: range, without: range = range(0)) -> Spans:
        numbers = {word for at in tokens if at not in without for word in self.words[at]}
        return word_spans(self.document.words, numbers)

    def label(self, book: Rulebook, keys: dict[int, int], previous: Spans) -> None:
        """`keys` are the lexicon's, by where a token starts; `previous` is the sentence before."""
        self._unify_classes(book)
        own_keys = [keys.get(self.document.words[words[0]].start, 0) for words in self.words]
        for rule, connective, (arg1, arg2) in self._connectives(book, own_keys):
            spans = self.spans(connective)
            self.document.relations.append(
                Relation(
                    "explicit",
                    (rule.sense,),
                    span_text(self.document.text, spans),
                    spans,
                    previous if arg1 is None else self.spans(arg1),
                    self.spans(arg2, without=connective),
                )
            )
            if rule.role in _CLASS_OF_ROLE:
                self._set_class(connective.start, _CLASS_OF_ROLE[rule.role])

    def _connectives(
        self, book: Rulebook, keys: list[int]
    ) -> Iterator[tuple[Rule, range, Arguments]]:
        """None overlap, and a postposition is preferred to the suffix just before it."""
        found = []
        for at, key in enumerate(keys):
            for rule in book.rules.get(key, ()):
                connective = range(at, at + len(rule.keys))
                fits = (
                    tuple(keys[at : connective.stop]) == rule.keys
                    and rule.after.search(self._form(at - 1))
                    and not rule.unless_before.search(self._form(connective.stop))
                )
                if fits and (arguments := BY_ROLE[rule.role](self.tree, connective)):
                    found.append((rule, connective, arguments))
                    break
        governed = {span.start - 1 for rule, span, _ in found if rule.role == "postposition"}
        free_from = 0
        for rule, connective, arguments in found:
            if connective.start >= free_from and connective.start not in governed:
                free_from = connective.stop
                yield rule, connective, arguments

    def _form(self, token: int) -> str:
        return self.forms[token] if 0 <= token < len(self.forms) else ""

    def _unify_classes(self, book: Rulebook) -> None:
        """Treebanks of one language disagree on verb forms, which would confuse the tagger."""
        tree = self.tree
        for at, form in enumerate(self.forms):
            named = [name for name, ending in book.verb_forms.items() if ending.search(form)]
            if "CCONJ" in tree.tags[at]:
                self._set_class(at, "coordinator")
            elif tree.is_main_verb(at):
                self._set_class(at, "finite_verb")
            elif named and tree.is_predicate(at):
                self._set_class(at, named[0])
            elif tree.relation[at] == "acl":
                self._set_class(at, "gerund")

    def _set_class(self, token: int, name: str) -> None:
        words = self.document.words
        for word in self.words[token]:
            words[word] = replace(words[word], word_class=NAMES.index(name))
