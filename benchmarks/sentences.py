"""Score and time the sentence splitter beside the sentencex library (`pip install sentencex`).

python -m benchmarks.sentences TREEBANK.conllu GOLDEN_RULES.jsonl
"""

import argparse
import json
import time
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import sentencex

from miner.text.language import Language
from miner.text.segments import segment
from miner.training.readers import read_corpus

ENGLISH = Language.load("en")


def ours(texts: list[str]) -> list[list[str]]:
    segments = segment(pa.array(texts, pa.large_string()), ENGLISH)
    edges, tokens = segments.sentence_starts, segments.tokens
    sentences: list[list[str]] = [[] for _ in texts]
    starts, ends = tokens.start[edges[:-1]].tolist(), tokens.end[edges[1:] - 1].tolist()
    for text, start, end in zip(segments.document.tolist(), starts, ends, strict=True):
        sentences[text].append(texts[text][start:end])
    return sentences


def library(texts: list[str]) -> list[list[str]]:
    return [sentencex.segment("en", text) for text in texts]


def breaks(documents: list[list[str]]) -> set[tuple[int, int]]:
    """Where sentences end, counted in letters and digits."""
    return {
        (index, end)
        for index, sentences in enumerate(documents)
        for end in accumulate(sum(map(str.isalnum, sentence)) for sentence in sentences)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path)
    parser.add_argument("golden_rules", type=Path)
    args = parser.parse_args()
    documents = read_corpus(args.treebank, "test")
    texts, labelled = [document.text for document in documents], []
    for document in documents:
        starts = [word.start for word in document.words if word.starts_sentence]
        labelled.append(
            [document.text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]
        )
    gold = breaks(labelled)
    rules = list(map(json.loads, args.golden_rules.read_text("utf-8").splitlines()))

    print("| Splitter | Boundary F1 | Golden rules | Words a second, one core |\n|---|--:|--:|--:|")
    for name, split in ("ours", ours), ("sentencex", library):
        found = breaks(split(texts))
        passed = sum(breaks(split([rule["text"]])) == breaks([rule["sentences"]]) for rule in rules)
        start = time.process_time()
        split(texts * 20)
        speed = 20 * sum(len(text.split()) for text in texts) / (time.process_time() - start)
        f1 = 200 * len(found & gold) / (len(found) + len(gold))
        print(f"| {name} | {f1:.1f} | {passed} of {len(rules)} | {speed:,.0f} |")


if __name__ == "__main__":
    main()
