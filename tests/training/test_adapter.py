import shutil
from dataclasses import replace

import pyarrow as pa
import pytest
import torch
import transformers

from miner.pcp.batching import Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.hub import Source
from miner.pcp.model import load_model
from miner.settings import BUNDLED, Settings
from miner.stages import TreeStage, fetch_encoder
from miner.training.adapter import Trainee
from miner.training.schedule import FULL, Schedule
from tests.prose import SAMPLE


@pytest.mark.parametrize("schedule", [Schedule(), FULL], ids=["lora", "full"])
@pytest.mark.parametrize("kind", ["RobertaForMaskedLM", "RobertaModel"])
@torch.no_grad()
def test_a_saved_model_answers_as_it_did_in_training(kind, schedule, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    shape = transformers.RobertaConfig(num_hidden_layers=2, max_position_embeddings=514, **sizes)
    getattr(transformers, kind)(shape).save_pretrained(tmp_path)
    shutil.copy(fetch_encoder(Settings()) / "tokenizer.json", tmp_path)
    bundled = PcpConfig.load(Settings().model_folder())
    config = replace(bundled, encoder=Source.find(str(tmp_path)), full_layers=1)
    windows = TreeStage(Settings())(pa.array(SAMPLE[:1], pa.large_string())).windows

    trainee = Trainee(config, schedule, windows)
    for parameter in trainee.parameters.values():
        parameter += 0.05 * torch.randn_like(parameter)
    trainee.save(tmp_path / "model")
    batcher = Batcher(windows)
    batch = batcher.pack(batcher.useful, torch.device("cpu"))
    loaded, _ = load_model(tmp_path / "model", config)
    for saved, trained in zip(loaded(batch), trainee.model.cpu()(batch), strict=True):
        torch.testing.assert_close(saved, trained, atol=0.15, rtol=0)  # saved in 8 bits


def test_the_bundled_weights_stay_under_30_mb():
    assert sum(path.stat().st_size for path in BUNDLED.glob("*/*.safetensors")) < 30e6
