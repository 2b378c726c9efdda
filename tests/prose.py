"""Texts for tests: the project's sample, and seeded scrambles of it."""

import random
from pathlib import Path

import pyarrow as pa

from miner.text.language import Language
from miner.text.segments import segment

SAMPLE = [path.read_text() for path in sorted(Path(__file__).parents[1].glob("jobs/sample/*.txt"))]
ENGLISH = Language.load("en")
ODDITIES = [
    *(
        "😀",
        "👩‍👩‍👧",
        "e\u0301",
        "\u0301",
        "\u00a0",
        "\u200b",
        "\ufeff",
        "\0",
        "İ",
        "ß",
        "𝒜",
        "漢字",
    ),
    *(
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        "\u2029",
        "<mask>",
        "</s>",
        "...",
        "?!",
        "[3]",
        "(",
        ")",
        '"',
        "'",
    ),
    *("—", ",", ";", ".", "1.", "•", "e.g.", "if", "then", "and", "But", "not only", "but also"),
]


def scrambled(seed, length=120):
    """Runs of real prose, broken by awkward characters and stray connectives."""
    rng = random.Random(seed)
    words = rng.choice(SAMPLE).split()
    parts = []
    while len(parts) < rng.randrange(1, length * 4):
        start = rng.randrange(len(words))
        parts += [word + " " for word in words[start : start + rng.randrange(12)]]
        parts += [rng.choice(ODDITIES) + rng.choice(["", " "]) for _ in range(rng.randrange(3))]
    return "".join(parts)


def segmented(*texts):
    return segment(pa.array(texts, pa.large_string()), ENGLISH)


def sentences(text):
    segments = segmented(text)
    edges, tokens = segments.sentence_starts, segments.tokens
    return [
        text[tokens.start[a] : tokens.end[b - 1]] for a, b in zip(edges, edges[1:], strict=False)
    ]
