"""A sentence's dependency tree over written tokens, with the questions that the rules ask."""

from itertools import groupby

from miner.training.conllu import Sentence

_CLAUSAL = ("root", "parataxis", "advcl", "acl", "ccomp", "csubj", "xcomp")
_MAIN = ("root", "parataxis")
_SERVANTS = ("compound", "cop", "aux", "case", "mark", "fixed", "cc")


class Tree:
    """Tokens count from 0. A multiword token is one node, which holds all its words."""

    def __init__(self, sentence: Sentence) -> None:
        rows = [row for _, row in sentence.rows if "-" not in row.id]
        opener = {row.id: row.id for row in rows}
        for _, row in sentence.rows:
            first, _, last = row.id.partition("-")
            opener |= {str(word): first for word in range(int(first), int(last or 0) + 1)}
        groups = groupby(range(len(rows)), lambda word: opener[rows[word].id])
        self.words = [list(words) for _, words in groups]  # per token: its places among the words
        token_of = {rows[word].id: at for at, words in enumerate(self.words) for word in words}
        self.head: list[int | None] = []
        self.relation: list[str] = []
        self.tags: list[set[str]] = []
        for at, words in enumerate(self.words):
            parts = [rows[word] for word in words]
            top = next((row for row in parts if token_of.get(row.head) != at), parts[0])
            self.head.append(token_of.get(top.head))
            self.relation.append(top.deprel.partition(":")[0])
            self.tags.append({row.upos for row in parts})

    def __len__(self) -> int:
        return len(self.words)

    def lineage(self, token: int) -> list[int]:
        """The token, its head, and so on up. It stops at a cycle."""
        chain = [token]
        while (head := self.head[chain[-1]]) is not None and head not in chain:
            chain.append(head)
        return chain

    def content_word(self, token: int) -> int:
        """The word that a light verb, copula, adposition or conjunction serves."""
        return self._first_outside(token, _SERVANTS)

    def function(self, token: int) -> str:
        """The relation of the phrase that this token heads or serves, seen through coordination."""
        return self.relation[self._first_outside(token, (*_SERVANTS, "conj"))]

    def _first_outside(self, token: int, relations: tuple[str, ...]) -> int:
        return next((at for at in self.lineage(token) if self.relation[at] not in relations), token)

    def is_word(self, token: int) -> bool:
        return self.tags[token] != {"PUNCT"}

    def is_verb(self, token: int) -> bool:
        return bool(self.tags[token] & {"VERB", "AUX"})

    def is_main_verb(self, token: int) -> bool:
        return self.is_verb(token) and self.function(token) in _MAIN

    def is_predicate(self, token: int) -> bool:
        """Treebanks differ on whether a participle is a verb, but agree that it heads a clause."""
        has_subject = any(
            head == token and relation in ("nsubj", "cop")
            for head, relation in zip(self.head, self.relation, strict=True)
        )
        is_clausal = self.relation[token] in _CLAUSAL or self.function(token) in _CLAUSAL[2:]
        return self.is_word(token) and (self.is_verb(token) or has_subject or is_clausal)

    def clause(self, token: int) -> range:
        """The tokens under this one, without the clauses that are coordinated with it."""
        members = []
        for at in range(len(self)):
            chain = self.lineage(at)
            if token in chain:
                branch = chain[: chain.index(token)][-1:]
                if not any(self.relation[child] in ("conj", "parataxis") for child in branch):
                    members.append(at)
        return range(members[0], members[-1] + 1)
