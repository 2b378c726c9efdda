"""The GPU's paths. Without a GPU, stand-ins take the place of the flash kernel and of capture."""

import copy
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers
from torch.fx.experimental.proxy_tensor import make_fx

from miner.detector.cuts import CUTS, FEATURES, LETTERS
from miner.errors import MinerError
from miner.pcp import attention, gpu
from miner.pcp.batching import Batcher
from miner.pcp.config import PcpConfig
from miner.pcp.encoder import Encoder
from miner.pcp.model import PairModel, PcpModel
from miner.pcp.reader import Reader
from miner.pcp.windows import Windows
from miner.settings import Settings
from miner.stages import TreeStage
from tests.prose import SAMPLE

SETTINGS = Settings()
CPU = torch.device("cpu")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def plain_flash(query, key, value, query_edges, key_edges, most_queries, most_keys, *_, **__):
    """The flash kernel's contract, in plain arithmetic."""
    assert query.dtype == key.dtype == value.dtype == torch.float16
    assert query.stride(-1) == key.stride(-1) == value.stride(-1) == 1
    assert query_edges.dtype == key_edges.dtype == torch.int32
    assert (query_edges[-1], key_edges[-1]) == (len(query), len(key))
    mixed = torch.full_like(query, torch.nan)
    windows = zip(pairwise(query_edges.tolist()), pairwise(key_edges.tolist()), strict=True)
    for (a, b), (c, d) in windows:
        assert 0 < b - a <= most_queries and 0 < d - c <= most_keys
        scores = torch.einsum("qhd,khd->hqk", query[a:b].float(), key[c:d].float())
        weights = (scores / query.shape[2] ** 0.5).softmax(2)
        mixed[a:b] = torch.einsum("hqk,khd->qhd", weights, value[c:d].float())
    return mixed, *(torch.empty(0) for _ in range(4))


def plain_capture(run, device):
    """Like a CUDA graph, it repeats operations on the same tensors and never returns to `run`."""
    recorded, outputs = make_fx(lambda: tuple(run()))(), run()

    def replay():
        for output, new in zip(outputs, recorded(), strict=True):
            output.copy_(new)

    return replay, outputs


@pytest.fixture
def stand_ins(monkeypatch):
    monkeypatch.setattr(gpu, "has_flash", lambda device: True)
    monkeypatch.setattr(gpu, "capture", plain_capture)
    monkeypatch.setattr(gpu, "GRAPH_SIZES", (512, 1024))
    with torch.library._scoped_library("aten", "IMPL") as library:
        library.impl("_flash_attention_forward", plain_flash, "CPU")
        yield


@pytest.fixture
def source():
    torch.manual_seed(0)
    config = transformers.RobertaConfig(
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=2,
        num_hidden_layers=3,
        initializer_range=0.2,
    )
    return transformers.RobertaForMaskedLM(config)


@pytest.fixture
def model(source):
    encoder = Encoder(source.base_model, full_layers=1)
    return PcpModel(encoder, PcpConfig.load(SETTINGS.model_folder())).requires_grad_(False).eval()


@pytest.fixture(scope="module")
def windows():
    return TreeStage(SETTINGS)(pa.array(SAMPLE * 3, pa.large_string())).windows


def windows_of(lengths, step):
    edges = np.cumsum([0, *lengths])
    reads = np.concatenate([np.arange(first, stop, step) for first, stop in pairwise(edges)])
    cut_pieces = np.broadcast_to(reads[:, None, None], (len(reads), CUTS, 2))
    features = np.zeros((len(reads), CUTS, FEATURES), int)
    features[..., LETTERS] = 9
    return Windows(np.arange(edges[-1]) + 10, edges, reads, cut_pieces, features)


def whole(windows):
    batcher = Batcher(windows)
    return batcher.pack(batcher.useful, CPU)


def assert_close(readings, reference, tolerance=0.03):
    # Layouts that nearly tie may swap places.
    for part, expected in zip(readings._replace(layouts=reference.layouts), reference, strict=True):
        np.testing.assert_allclose(part, expected, atol=tolerance)


def fast_reader(model, device="cpu"):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*cannot be used")
        return Reader(copy.deepcopy(model).half(), device)


@pytest.mark.parametrize(("budget", "replays"), [(1, True), (700, True), (65536, False)])
def test_the_fast_paths_equal_the_plain_one(stand_ins, model, windows, budget, replays):
    reader = fast_reader(model)
    assert reader.model.encoder.attention is attention.variable_length
    reader.budget, eager = budget, []
    with reader.model.register_forward_pre_hook(lambda *_: eager.append(True)):
        assert_close(reader(windows), Reader(model, "cpu")(windows))
    assert bool(eager) != replays


@pytest.mark.parametrize(
    ("lengths", "step", "fits"),
    [
        ([3], 1, True),
        ([512, 2], 512, True),
        ([513], 20, False),  # a window too long
        ([20] * 31, 20, True),
        ([10] * 31, 20, False),  # the one spare window would be too long
        ([20] * 32, 20, False),  # no window to pad with
        ([300], 1, False),  # too many reads
        ([500, 500], 20, False),  # too few spare pieces to read
    ],
)
def test_a_graph_takes_only_what_it_can_pad(stand_ins, model, lengths, step, fits):
    reader = fast_reader(model)
    windows = windows_of(lengths, step)
    assert reader.graphs[-1].fits(whole(windows)) == fits
    reader.budget = 65536
    assert_close(reader(windows), Reader(model, "cpu")(windows))


@pytest.mark.parametrize("size", gpu.GRAPH_SIZES)
def test_padding_has_one_shape_and_keeps_reads_in_their_windows(size):
    shapes = set()
    for lengths in [3], [200, 41], [size // 32] * 15:
        batch = gpu.pad(whole(windows_of(lengths, 13)), size)
        assert sum(batch.lengths) == len(batch.pieces) == size
        assert (batch.reads.diff() > 0).all()
        owners = np.searchsorted(np.cumsum(batch.lengths), batch.reads.numpy(), "right")
        assert np.bincount(owners).tolist() == batch.read_counts
        shapes.add(tuple(np.shape(part) for part in batch._replace(candidates=0)))
    assert len(shapes) == 1


@pytest.mark.parametrize("factory", [attention.variable_length, attention.all_at_once])
def test_a_batch_never_waits_for_the_device(model, windows, factory):
    """Tensors on the meta device have no values, so reading one back would fail."""
    model.half().to("meta").encoder.attention = factory
    logits = model(whole(windows).to(torch.device("meta")))
    assert len(logits.answers) == len(windows.reads)


def refuse(*_):
    raise RuntimeError("no kernel image")


def ignore_windows(query_counts, lengths, device):
    return attention.window_by_window([sum(query_counts)], [sum(lengths)], device)


def give_nan(*_):
    return lambda query, key, value: query * torch.nan


@pytest.mark.parametrize("fault", [refuse, ignore_windows, give_nan])
def test_faulty_flash_attention_is_not_used(stand_ins, model, monkeypatch, fault):
    monkeypatch.setattr(attention, "variable_length", fault)
    with pytest.warns(UserWarning, match="Flash attention cannot be used"):
        reader = Reader(model.half(), "cpu")
    assert (model.encoder.attention, reader.graphs) == (attention.window_by_window, [])


@pytest.mark.parametrize("fault", ["refuses", "replays nothing", "freezes the windows"])
def test_faulty_graphs_are_not_used(stand_ins, model, monkeypatch, fault):
    flash = attention.flash
    if fault == "freezes the windows":
        monkeypatch.setattr(
            attention,
            "flash",
            lambda q, k, *most: flash(
                *(torch.from_numpy(part.numpy().copy()) for part in (q, k)), *most
            ),
        )
    else:
        stale = refuse if fault == "refuses" else lambda run, _: (lambda: None, run())
        monkeypatch.setattr(gpu, "capture", stale)
    reason = "no kernel" if fault == "refuses" else "differ"
    with pytest.warns(UserWarning, match=f"CUDA graphs cannot be used.*{reason}"):
        reader = Reader(model.half(), "cpu")
    assert (model.encoder.attention, reader.graphs) == (attention.variable_length, [])


def test_a_pair_model_gets_flash_attention_alone(stand_ins, source):
    config = replace(PcpConfig.load(SETTINGS.model_folder()), full_layers=2)
    reader = fast_reader(PairModel(source, config).eval())
    assert (reader.model.encoder.attention, reader.graphs) == (attention.variable_length, [])


def test_a_model_in_training_keeps_the_plain_path(stand_ins, model):
    assert Reader(model, "cpu").graphs == []
    assert model.encoder.attention is attention.window_by_window


def test_running_out_of_memory_halves_the_batch_until_a_graph_fits(stand_ins, model, windows):
    def no_memory(*_):
        raise torch.OutOfMemoryError

    reader = fast_reader(model)
    reader.budget = 4096
    with reader.model.register_forward_pre_hook(no_memory):
        assert_close(reader(windows), Reader(model, "cpu")(windows))
    assert reader.budget <= 1024


def test_overflow_is_an_error(model, windows):
    model.encoder.layers[0].up.weight *= 1e6
    with pytest.raises(MinerError, match="overflow"):
        Reader(model.half(), "cpu")(windows)


@needs_gpu
@pytest.mark.parametrize("budget", [1, 700, 1500, 65536])
def test_a_real_gpu_equals_the_cpu(model, windows, budget):
    reader = fast_reader(model, "cuda")
    assert bool(reader.graphs) == gpu.has_flash(reader.device)
    reader.budget = budget
    first = reader(windows)
    assert_close(first, Reader(model, "cpu")(windows))
    assert_close(reader(windows), first, tolerance=0)


@needs_gpu
def test_the_bundled_model_passes_its_checks_on_a_real_gpu():
    reader = Reader.load(SETTINGS.model_folder(), "cuda")
    assert bool(reader.graphs) == gpu.has_flash(reader.device)
