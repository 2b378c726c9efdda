"""The detector paper's model: trees that class every token as O, B or I."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from miner.detector import word_classes as wc
from miner.detector.lexicon import Anchors, Lexicon
from miner.detector.tagging import Tagged
from miner.text.tokens import TITLE

if TYPE_CHECKING:
    import xgboost

OUTSIDE, BEGIN, INSIDE = CLASSES = range(3)
WEIGHTS_FILE = "paper.safetensors"
UNKNOWN_ENTRY = 0  # stands in the lexicon for the connectives that it lacks

_NEIGHBOURS = range(-3, 4)
FEATURE_NAMES = (
    *(f"is_verb{offset:+}" if offset else "is_verb" for offset in _NEIGHBOURS),
    *("to_previous_verb", "to_next_verb"),
    *("is_capitalised", "word_length", "word_id"),
    *("position", "sentence_length"),
)


class WordIds(NamedTuple):
    """A number for each word of the training text, from the commonest. Others share the last."""

    hashes: np.ndarray  # ascending
    ids: np.ndarray

    @classmethod
    def by_frequency(cls, words: np.ndarray) -> "WordIds":
        hashes, counts = np.unique(words, return_counts=True)
        return cls(hashes, np.argsort(np.argsort(-counts, kind="stable")).astype(np.int32))

    def of(self, words: np.ndarray) -> np.ndarray:
        place = np.searchsorted(self.hashes, words).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[place] == words, self.ids[place], len(self.ids))


def token_features(tagged: Tagged, word_ids: WordIds) -> np.ndarray:
    """float32 [tokens, FEATURE_NAMES]. No feature looks beyond the token's sentence."""
    segments, tokens = tagged.segments, tagged.segments.tokens
    every = np.arange(len(segments.sentence))
    position = every - segments.sentence_starts[segments.sentence]
    length = np.diff(segments.sentence_starts)[segments.sentence]
    is_verb = wc.VERB[tagged.word_class]
    columns = [
        *(
            np.roll(is_verb, -offset) & (position + offset >= 0) & (position + offset < length)
            for offset in _NEIGHBOURS
        ),
        *(tagged.verb_before, tagged.verb_after),
        *(tokens.shape >= TITLE, tokens.end - tokens.start, word_ids.of(tokens.word)),
        *(position, length),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def decode(labels: np.ndarray, sentence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of token ranges: each B with the Is that follow it in its sentence."""
    continues = (labels == INSIDE) & (np.diff(sentence, prepend=-1) == 0)
    breaks = np.append(np.flatnonzero(~continues), len(labels))
    starts = np.flatnonzero(labels == BEGIN)
    return starts, breaks[np.searchsorted(breaks, starts, "right")]


@dataclass(frozen=True)
class Labeller:
    word_ids: WordIds
    booster: "xgboost.Booster"

    def find(self, tagged: Tagged) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The connectives' starts, ends and logits. Every logit is positive."""
        matrix = token_features(tagged, self.word_ids)
        probabilities = self.booster.inplace_predict(matrix).reshape(-1, len(CLASSES))
        starts, ends = decode(probabilities.argmax(1), tagged.segments.sentence)
        outside = probabilities[starts, OUTSIDE].clip(1e-6, 0.499)
        return starts, ends, np.log((1 - outside) / outside)

    def score_connectives(self, tagged: Tagged, lexicon: Lexicon) -> tuple[Anchors, np.ndarray]:
        """The connectives as entries of a lexicon, which knows their senses and arguments.

        Two that the lexicon knows as one (if ... then) are also offered together, and win.
        """
        starts, ends, logits = self.find(tagged)
        end_from = np.full(len(tagged.word_class) + 1, -1)
        logit_from = np.zeros(len(end_from), np.float32)
        end_from[starts], logit_from[starts] = ends, logits

        known = lexicon.match(tagged.segments)
        is_whole = (known.second_start == known.second_end) | (
            end_from[known.second_start] == known.second_end
        )
        known = known.take((end_from[known.start] == known.end) & is_whole)
        has_two = known.second_start < known.second_end
        known_logits = logit_from[known.start] + has_two * logit_from[known.second_start]

        other = ~np.isin(starts, known.start[~has_two])
        unknown = Anchors(np.full(other.sum(), UNKNOWN_ENTRY), starts[other], *[ends[other]] * 3)
        anchors = known.followed_by(unknown)
        order = np.argsort(anchors.start, kind="stable")
        return anchors.take(order), np.append(known_logits, logits[other])[order]

    def save(self, folder: Path) -> None:
        trees = np.frombuffer(self.booster.save_raw("ubj"), np.uint8)
        (folder / WEIGHTS_FILE).write_bytes(save(self.word_ids._asdict() | {"trees": trees}))

    @classmethod
    def load(cls, folder: Path) -> "Labeller":
        import xgboost

        tensors = load_file(folder / WEIGHTS_FILE)
        booster = xgboost.Booster(model_file=bytearray(tensors.pop("trees")))
        booster.set_param({"nthread": 1})  # an actor has one core
        return cls(WordIds(**tensors), booster)
