import copy

import numpy as np
import pyarrow as pa
import pytest
import torch

from miner.pcp import attention
from miner.pcp.batching import Batcher
from miner.pcp.encoder import Encoder, load_language_model
from miner.pcp.reader import Reader
from miner.settings import Settings
from miner.stages import TreeStage, fetch_encoder
from tests.prose import SAMPLE

SETTINGS = Settings()
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def windows():
    return TreeStage(SETTINGS)(pa.array(SAMPLE, pa.large_string())).windows


@pytest.fixture(scope="module")
def exact():
    return Reader.load(SETTINGS.model_folder(), "cpu", exact=True)


@pytest.fixture(scope="module")
def reference(exact, windows):
    return exact(windows)


def agreement(readings, reference):
    return np.mean(readings.answers.argmax(1) == reference.answers.argmax(1))


@torch.no_grad()
def test_the_packed_encoder_equals_transformers(windows):
    source = load_language_model(fetch_encoder(SETTINGS)).base_model
    batch = Batcher(windows).pack(np.array([2, 0]), CPU)
    states, _ = Encoder(source, full_layers=11).eval()(batch)
    plain = [source(ids[None]).last_hidden_state[0] for ids in batch.pieces.split(batch.lengths)]
    torch.testing.assert_close(states, torch.cat(plain)[batch.reads], atol=1e-3, rtol=0)


def test_the_gpu_attention_equals_the_cpu_one(exact, windows, reference, monkeypatch):
    monkeypatch.setattr(exact.model.encoder, "attention", attention.all_at_once)
    readings = exact(windows)._replace(layouts=reference.layouts)  # near ties may swap places
    for padded, plain in zip(readings, reference, strict=True):
        np.testing.assert_allclose(padded, plain, atol=2e-3)


def test_int8_keeps_the_answers(windows, reference):
    assert agreement(Reader.load(SETTINGS.model_folder(), "cpu")(windows), reference) >= 0.9


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_fp16_keeps_the_answers(windows, reference):
    assert agreement(Reader.load(SETTINGS.model_folder(), "cuda")(windows), reference) >= 0.97


@torch.no_grad()
def test_the_gpu_arithmetic_runs_on_a_cpu_without_overflow(exact, windows, reference):
    model = copy.deepcopy(exact.model).half()
    model.encoder.attention = attention.all_at_once
    batcher = Batcher(windows)
    batch = batcher.pack(batcher.by_length(1, batcher.useful)[-1], CPU)
    answers = model(batch).answers.float().numpy()
    np.testing.assert_allclose(answers, reference.answers[batch.candidates], atol=0.25)


def test_running_out_of_memory_halves_the_batch(exact, windows, reference, monkeypatch):
    def small_memory(_, inputs):
        if len(inputs[0].pieces) > 300:
            raise torch.OutOfMemoryError

    monkeypatch.setattr(exact, "budget", 1024)
    with exact.model.register_forward_pre_hook(small_memory):
        readings = exact(windows)
    assert exact.budget <= 512
    np.testing.assert_allclose(readings.answers, reference.answers, atol=2e-3)
