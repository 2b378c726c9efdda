import json
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from miner.cli.main import main
from miner.pcp.batching import Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import load_language_model
from miner.pcp.hub import Source
from miner.pcp.model import PairModel
from miner.training import loop
from miner.training.pair_examples import prompts


def evaluate(corpus, model, capsys, *options):
    capsys.readouterr()
    assert main(["evaluate", str(corpus), "--model", str(model), "--json", *options]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_saved_model_has_learned_the_corpus(corpus, model, capsys):
    scores = evaluate(corpus, model, capsys)
    assert scores["conll_accuracy"] == scores["level_1_macro_f1"] == 100
    assert scores["conll"]["Comparison.Contrast"]["predicted_words"].keys() == {"but"}
    assert {path.name for path in model.iterdir()} == {
        "adapter.safetensors",
        "pcp.json",
        "README.md",
    }


@pytest.mark.parametrize("architecture", ["bert", "distilbert", "albert", "electra"])
@torch.no_grad()
def test_a_pair_model_equals_transformers(architecture, encoders, model):
    config = replace(PcpConfig.load(model), encoder=Source(str(encoders[architecture])))
    windows = prompts({"arg1": ["it rained", "a"], "arg2": ["my aunt sang", "bob"]}, config)
    batcher = Batcher(windows)
    batch = batcher.pack(batcher.useful, torch.device("cpu"))
    ours = PairModel(load_language_model(encoders[architecture]), config).eval()
    plain = load_language_model(encoders[architecture])
    logits = [plain(ids[None]).logits[0] for ids in batch.pieces.split(batch.lengths)]
    torch.testing.assert_close(ours.vocabulary_logits(batch), torch.cat(logits)[batch.reads])


@pytest.mark.parametrize("encoder", ["bert", "distilbert"])
@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_what_is_saved_is_what_was_trained(encoder, tuning, train, tmp_path, monkeypatch):
    seen = []
    read = loop.Reader.__call__
    monkeypatch.setattr("miner.pcp.int8.AVAILABLE", False)
    monkeypatch.setattr(
        loop.Reader, "__call__", lambda *a: seen.append((a[1], read(*a))) or read(*a)
    )
    assert train(tmp_path, "--epochs", 1, "--tuning", tuning, encoder=encoder) == 0
    ((windows, trained),) = seen
    loaded = read(loop.Reader.load(tmp_path, "cpu"), windows)
    assert loaded.answers == pytest.approx(trained.answers, abs=0.02)


@pytest.mark.parametrize("stop", [1, 2, 7, 12, 15])
def test_an_interrupted_run_resumes_to_the_same_weights(stop, train, tmp_path, monkeypatch, capsys):
    pair = {"arg1": "It rained.", "arg2": "Bob sang.", "connective": "so"}
    cloze = tmp_path / "cloze.jsonl"
    cloze.write_text((json.dumps(pair | {"sense": "Contingency.Cause.Result"}) + "\n") * 40)
    options = "--epochs", 2, "--pretrain", cloze, "--batch-size", 16  # 2 steps, 10 and 10
    assert train(tmp_path / "whole", *options) == 0
    update, steps = loop._update, iter(range(1000))

    def interrupted(*arguments):
        if next(steps) == stop:
            raise KeyboardInterrupt
        update(*arguments)

    monkeypatch.setattr(loop, "_update", interrupted)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    assert train(tmp_path / "cut", *options) == 130
    assert train(tmp_path / "cut", *options, "--seed", 1) == 1
    assert "unfinished run with other settings" in capsys.readouterr().err
    assert train(tmp_path / "cut", *options) == 0
    assert next(steps) == 23  # no step was done twice
    whole, cut = (load_file(tmp_path / name / "adapter.safetensors") for name in ("whole", "cut"))
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    assert train(tmp_path / "cut", *options) == 1  # finished, so not replaced unasked


def test_the_search_keeps_the_template_that_is_best_on_dev(train, tmp_path, capsys):
    assert train(tmp_path, "--search", "--epochs", 1, "--batch-size", 8) == 0
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if "| `" in line]
    accuracies = [float(row[1]) for row in rows]
    assert len(rows) == 6 and accuracies == sorted(accuracies, reverse=True)
    assert rows[0][0] == f"| `{PcpConfig.load(tmp_path).template}`"
    assert not list(tmp_path.rglob("*.checkpoint"))


def test_pidrp_is_scored_at_the_top_level_alone(corpus, train, tmp_path, capsys):
    assert train(tmp_path, "--task", "pidrp", "--epochs", 1) == 0
    assert evaluate(corpus, tmp_path, capsys).keys() == {
        "level_1",
        "level_1_accuracy",
        "level_1_macro_f1",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--template", "{arg1} {arg2}"], "one <mask>"),
        (["--template", "{arg1} <mask> {arg2} {other}"], "one <mask>"),
        (["--template", "7"], "one <mask>"),
        (["--template", "{arg1} {connective} {arg2} <mask>"], "--task pedrr"),
        (["--answers", "missing.json"], "is no answer set"),
        (["--answers", "pdtb2"], "'since' is not one token"),
        (["--full-layers", "1"], "only with --recipe mining"),
        (["--encoder", "."], "no encoder's config.json"),
    ],
)
def test_bad_options_are_named(options, message, train, tmp_path, capsys):
    assert train(tmp_path / "model", *options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model").exists()
