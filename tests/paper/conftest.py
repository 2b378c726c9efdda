import random
from pathlib import Path

import pytest

from miner.cli.main import main
from tests.corpora.samples import NEW_LABELS, token_line

SUBJECTS = ["the pilot", "my sister", "the old baker", "our neighbour", "the team"]
PREDICATES = ["opened the door", "lost the keys", "sold the boat", "wrote a letter", "was tired"]
# Square brackets hold a connective. No bundled lexicon has `which is how`.
PATTERNS = [
    "{0} {1} [because] {2} {3} .",
    "{0} {1} , [and] {2} {3} .",
    "{0} and {2} {1} .",
    "[If] {0} {1} , [then] {2} {3} .",
    "{0} {1} , [which is how] {2} {3} .",
]


def write_corpus(path: Path, documents: int, seed: int) -> Path:
    choose = random.Random(seed).choice
    lines = []
    for document in range(documents):
        lines.append(f"# newdoc id = d{document}\n")
        for pattern in PATTERNS * 4:
            sentence = pattern.format(*(choose(words) for words in [SUBJECTS, PREDICATES] * 2))
            tag = "O"
            for number, word in enumerate((sentence[0].upper() + sentence[1:]).split(), 1):
                tag = "B" if word[0] == "[" else tag
                lines.append(token_line(number, word.strip("[]"), NEW_LABELS[tag]))
                tag = "O" if tag == "O" or word[-1] == "]" else "I"
            lines.append("\n")
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory) -> Path:
    """A file with connective labels and nothing else, with a dev file beside it."""
    folder = tmp_path_factory.mktemp("toy")
    write_corpus(folder / "toy_dev.conllu", 2, seed=1)
    return write_corpus(folder / "toy_train.conllu", 9, seed=0)


@pytest.fixture(scope="session")
def toy_detector(toy_corpus, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("paper") / "detector"
    options = ["--recipe", "paper", "--parameter", "n_estimators=30"]
    assert main(["train", "detector", str(toy_corpus), "-o", str(folder), *options]) == 0
    return folder
