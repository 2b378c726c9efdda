"""A toy corpus in which Arg2's verb gives the sense, and toy encoders that can learn that."""

import json
import random

import pytest
import torch
import transformers

from miner.cli.main import main

CUES = {
    "slipped": ("Contingency.Cause.Result", "so"),
    "stayed": ("Comparison.Contrast", "but"),
    "sang": ("Expansion.Restatement", "specifically"),
}
NAMES = ["ann", "bob", "the cat", "my aunt", "a pilot"]
WORDS = """
    . : ' s arg ##1 ##2 that the connective conjunction between and is discourse relation in summary
    , it rained ann bob cat my aunt a pilot slipped stayed sang although nevertheless but however
    because as so thus consequently if unless or instead also furthermore rather instance example
    specifically then subsequently previously earlier after meanwhile none comparison contingency
    expansion temporal concession contrast cause justification alternative list repetition
    asynchronous simultaneous
"""
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
SIZES["initializer_range"] = 0.1  # learns in fewer steps
ARCHITECTURES = {
    "bert": SIZES | {"intermediate_size": 64},
    "distilbert": SIZES | {"hidden_dim": 64},
    "albert": SIZES | {"intermediate_size": 64, "embedding_size": 16},
    "electra": SIZES | {"intermediate_size": 64, "embedding_size": 16},
}


def write_split(folder, seed, count):
    rng = random.Random(seed)
    (folder / "raw").mkdir(parents=True)
    entries = []
    for number in range(count):
        cue = rng.choice(list(CUES))
        (sense, connective), kind = CUES[cue], "Explicit" if number % 3 == 0 else "Implicit"
        written = f"{connective} " * (kind == "Explicit")
        text = f"It rained. {written}{rng.choice(NAMES)} {cue}."
        (folder / "raw" / f"d{number}").write_text(text)
        spans = [[11, 10 + len(written)]] if written else []
        entries.append(
            {"DocID": f"d{number}", "Type": kind, "Sense": [sense]}
            | {"Connective": {"RawText": connective, "CharacterSpanList": spans}}
            | {"Arg1": {"CharacterSpanList": [[0, 9]]}}
            | {"Arg2": {"CharacterSpanList": [[11 + len(written), len(text) - 1]]}}
        )
    (folder / "relations.json").write_text("".join(json.dumps(item) + "\n" for item in entries))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conll")
    for seed, (split, count) in enumerate({"train": 240, "dev": 30, "test": 30}.items()):
        write_split(folder / f"en.{split}", seed, count)
    return folder


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(WORDS.split())]
    tokenizer = transformers.BertTokenizer({piece: at for at, piece in enumerate(pieces)})
    folders = {}
    for name, sizes in ARCHITECTURES.items():
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(name, vocab_size=len(pieces), **sizes)
        folders[name] = tmp_path_factory.mktemp(name)
        transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def train(corpus, encoders):
    def run(output, *options, encoder="bert"):
        arguments = ["train", "pcp", corpus, "--recipe", "paper", "-o", output]
        arguments += ["--encoder", encoders[encoder], "--learning-rate", 0.003, *options]
        return main(list(map(str, arguments)))

    return run


@pytest.fixture(scope="session")
def model(train, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    assert train(folder, "--template", 1, "--epochs", 10, "--batch-size", 16) == 0
    return folder
