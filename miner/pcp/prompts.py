"""The PCP paper's layout: one prompt for each pair of arguments, built from a template."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from miner.errors import MinerError
from miner.pcp.hub import Vocabulary
from miner.pcp.windows import PLAIN_QUOTES, Windows

Pairs = Mapping[str, Sequence[str]]  # arg1, arg2 and, if the template shows it, connective

_MASK, _SEPARATOR = "<mask>", "</s>"
_SLOT = re.compile(r"( ?\{\w*\}| ?<mask>|</s>)")
_FIELDS = ("{arg1}", "{arg2}", "{connective}")
_LONGEST_PROMPT, _LONGEST_TEMPLATE = 510, 200  # pieces
_LONGEST_FIELD = 5000  # characters, which is more than a prompt can hold


class PromptBuilder:
    """Long arguments lose their far ends, so the template and its mask always stay whole."""

    def __init__(self, template: str, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._parts = _SLOT.split(template)
        slots = [part.strip() for part in self._parts[1::2]]
        fields = [slot for slot in slots if slot.startswith("{")]
        if slots.count(_MASK) != 1 or not {*_FIELDS[:2]} <= {*fields} <= {*_FIELDS}:
            raise MinerError(
                f"The template {template!r} needs {{arg1}}, {{arg2}} and one {_MASK}. "
                f"It may also hold {{connective}} and {_SEPARATOR}."
            )
        self._literals = vocabulary(self._parts[::2])
        fixed = sum(map(len, self._literals)) + len(slots)
        if fixed > _LONGEST_TEMPLATE:
            raise MinerError(f"The template has {fixed} tokens. Keep it to {_LONGEST_TEMPLATE}.")
        self._room = (_LONGEST_PROMPT - fixed) // len(fields)

    def __call__(self, pairs: Pairs) -> Windows:
        vocabulary = self._vocabulary
        prompts = [[vocabulary.opening, *self._literals[0]] for _ in pairs["arg1"]]
        for slot, literal in zip(self._parts[1::2], self._literals[1:], strict=True):
            for prompt, filling in zip(prompts, self._fill(slot, pairs), strict=True):
                prompt += filling + literal
        pieces = np.array([at for p in prompts for at in (*p, vocabulary.closing)], np.int32)
        edges = np.cumsum([0, *(len(prompt) + 1 for prompt in prompts)])
        return Windows.with_masks(pieces, edges, np.flatnonzero(pieces == vocabulary.mask))

    def _fill(self, slot: str, pairs: Pairs) -> list[list[int]]:
        specials = {_MASK: self._vocabulary.mask, _SEPARATOR: self._vocabulary.closing}
        if slot.strip() in specials:
            return [[specials[slot.strip()]]] * len(pairs["arg1"])
        name, space = slot.strip(" {}"), " " * slot.startswith(" ")
        letters, pieces = (
            slice(-size, None) if name == "arg1" else slice(size)
            for size in (_LONGEST_FIELD, self._room)
        )
        # The PDTB's arguments have no closing stop, and the templates supply their own.
        texts = [" ".join(text[letters].split()).rstrip(".,;: ") for text in pairs[name]]
        encoded = self._vocabulary([space + text.translate(PLAIN_QUOTES) for text in texts])
        return [ids[pieces] for ids in encoded]
