"""Train both models for real, on a slice of GUM and a tiny encoder, and mine with them."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers

from miner import Annotator
from miner.cli.main import main
from miner.pcp.config import PcpConfig
from miner.settings import Settings
from miner.stages import fetch_encoder
from miner.training.readers import read_corpus
from miner.training.scoring import evaluate
from tests.prose import SAMPLE


@pytest.fixture(scope="module")
def corpus(corpora, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gum")
    (folder / "dep").symlink_to(corpora / "gum" / "dep")
    train = [document.name for document in read_corpus(corpora / "gum", "train")][::9]
    sections = {"train": train[2:], "dev": train[:2]}
    lines = [
        f"## {split}\n" + "".join(f"* {n}\n" for n in names) for split, names in sections.items()
    ]
    (folder / "splits.md").write_text("".join(lines))
    return folder


@pytest.fixture(scope="module")
def detector(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    assert main(["train", "detector", str(corpus), "-o", str(folder)]) == 0
    return folder


def test_a_trained_detector_mines_and_has_a_card(corpus, detector):
    scores = evaluate(Annotator("explicit", detector=detector), read_corpus(corpus, "dev"))
    assert scores["connective_f1"] > 55
    assert f"`connective_f1` | {scores['connective_f1']}" in (detector / "README.md").read_text()


def test_training_does_not_replace_a_model_unasked(corpus, detector, capsys):
    assert main(["train", "detector", str(corpus), "-o", str(detector)]) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_a_trained_adapter_mines_as_it_scored_in_training(corpus, detector, tmp_path, capsys):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2}
    config = transformers.RobertaConfig(num_hidden_layers=4, max_position_embeddings=514, **sizes)
    transformers.RobertaForMaskedLM(config).save_pretrained(tmp_path / "encoder")
    shutil.copy(fetch_encoder(Settings()) / "tokenizer.json", tmp_path / "encoder")
    pair = {"arg1": "It rained.", "arg2": "We left.", "connective": "So"}
    senses = "Contingency.Cause.Result", "Contingency.Cause.Result", "No.Such.Sense"
    cloze = tmp_path / "cloze.jsonl"
    cloze.write_text("".join(json.dumps(pair | {"sense": sense}) + "\n" for sense in senses))
    pq.write_table(pa.table({"text": SAMPLE[:2]}), tmp_path / "text.parquet")
    options = ["--pretrain", cloze]
    options += ["--encoder", tmp_path / "encoder", "--full-layers", 3, "--epochs", 1]
    arguments = ["train", "pcp", corpus, "--detector", detector, "-o", tmp_path / "pcp", *options]
    assert main(list(map(str, arguments))) == 0
    printed = dict(line.split() for line in capsys.readouterr().out.splitlines() if "  " in line)
    assert "Pre-trained on 2 mined" in (tmp_path / "pcp" / "README.md").read_text()
    annotator = Annotator(model=tmp_path / "pcp", detector=detector)
    scores = evaluate(annotator, read_corpus(corpus, "dev"))
    assert scores["connective_f1"] == pytest.approx(float(printed["connective_f1"]), abs=3)

    options = ["--encoder", tmp_path / "encoder", "--tuning", "full", "--epochs", 1]
    options += ["--teacher", tmp_path / "pcp", "--unlabelled", tmp_path / "text.parquet"]
    arguments = ["train", "pcp", corpus, "--detector", detector, "-o", tmp_path / "pupil", *options]
    assert main(list(map(str, arguments))) == 0
    card = (tmp_path / "pupil" / "README.md").read_text()
    assert "corpus-only epoch 1: connective_f1" in capsys.readouterr().out
    assert "words of `text.parquet`, model-labelled by `pcp`" in card
    assert len(Annotator(model=tmp_path / "pupil", detector=detector)(SAMPLE))

    arguments = ["train", "pcp", corpus, "--recalibrate", tmp_path / "pcp", "-o", tmp_path / "new"]
    assert main(list(map(str, arguments))) == 0  # for the bundled detector
    old, new = (PcpConfig.load(tmp_path / name) for name in ("pcp", "new"))
    assert old.calibration != new.calibration and old.answers == new.answers
    assert (tmp_path / "new" / "README.md").read_text().count("`connective_f1`") == 1
