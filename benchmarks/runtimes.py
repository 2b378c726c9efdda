"""Compare CPU runtimes on the default model: the same layers and windows, on one thread.

    PYTHONPATH=DIR python -m benchmarks.runtimes TEXT.parquet --exports FOLDER [--json FILE]

The other runtimes are not dependencies of this project. Install them apart from it:

    pip install --target DIR --no-deps onnxruntime onnx ml_dtypes flatbuffers \\
        openvino nncf pydot tabulate scikit-learn joblib threadpoolctl narwhals

ONNX Runtime, OpenVINO and NNCF report usage by default; this script turns that off. The first run
exports and quantises the model into FOLDER, and later runs reuse it.
"""

import argparse
import hashlib
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.gpu import site_senses, windows_of
from benchmarks.timing import batches, conclude, first_words, read_texts
from miner.pcp import int8
from miner.pcp.batching import Batch, Batcher
from miner.pcp.decisions import Readings
from miner.pcp.encoder import Encoder
from miner.pcp.reader import Reader
from miner.settings import Settings
from miner.stages import Proposed, TreeStage

# Before any of them is imported. Intel's two fall back to stubs if this import fails.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

SETTINGS = Settings()
INPUTS = ["pieces", "positions", "reads"]
_TEXT_WORDS, _PART_WORDS, _CALIBRATION_WORDS = 400, 1000, 3000
_MOST_SECONDS = 15  # bf16 crawls on a CPU that lacks it
_CPU = torch.device("cpu")


class OneWindow(nn.Module):
    """The encoder as a function of tensors alone, which can be exported."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        encoder.attention = lambda *_: self.attend

    @staticmethod
    def attend(*parts: torch.Tensor) -> torch.Tensor:
        query, key, value = (part[None].transpose(1, 2) for part in parts)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value)
        return mixed.transpose(1, 2).squeeze(0)

    def forward(self, pieces: torch.Tensor, positions: torch.Tensor, reads: torch.Tensor) -> tuple:
        unused = [torch.empty(0)] * 3
        return self.encoder(Batch(pieces, positions, [], reads, [], np.empty(0), *unused))


class Exported(nn.Module):
    """Another runtime in the encoder's place. The heads stay in torch."""

    def __init__(self, run: Callable[[dict[str, np.ndarray]], list[np.ndarray]]) -> None:
        super().__init__()
        self.run = run

    def forward(self, batch: Batch) -> tuple[torch.Tensor, ...]:
        return tuple(map(torch.from_numpy, self.run(as_inputs(batch))))


def as_inputs(batch: Batch) -> dict[str, np.ndarray]:
    return {name: getattr(batch, name).numpy() for name in INPUTS}


def load(exact: bool = True) -> Reader:
    return Reader.load(SETTINGS.model_folder(), "cpu", exact)


def export(folder: Path, calibration: Proposed) -> None:
    """ONNX Runtime gets its dynamic int8; OpenVINO gets NNCF's static int8 with SmoothQuant."""
    import nncf
    import openvino
    from onnxruntime.quantization import quantize_dynamic

    batcher = Batcher(windows_of(calibration))
    samples = [as_inputs(batcher.pack(group, _CPU)) for group in batcher.useful[:, None]]
    folder.mkdir(parents=True, exist_ok=True)
    plain = folder / "fp32.onnx"
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs further packages
        torch.onnx.export(
            OneWindow(load().model.encoder).eval(),
            tuple(map(torch.from_numpy, samples[0].values())),
            plain,
            dynamo=False,
            input_names=INPUTS,
            dynamic_axes={name: {0: "read" if name == "reads" else "all"} for name in INPUTS},
        )
    quantize_dynamic(
        plain,
        folder / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=not torch.cpu._is_vnni_supported(),
    )
    quantised = nncf.quantize(
        openvino.Core().read_model(plain),
        nncf.Dataset(samples),
        subset_size=len(samples),
        model_type=nncf.ModelType.TRANSFORMER,
    )
    openvino.save_model(quantised, folder / "int8.xml", compress_to_fp16=False)
    plain.unlink()


def readers(folder: Path) -> Iterator[tuple[str, Reader]]:
    """fp32 comes first. An export reads one window at a time, so all but the last do too."""
    import onnxruntime
    import openvino

    reader = load()
    packed_budget, reader.budget = reader.budget, 1
    yield "torch fp32", reader
    reader.model.encoder.bfloat16()
    yield "torch bf16", reader

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)
    reader.model.encoder = Exported(lambda inputs: session.run(None, inputs))
    yield f"ONNX Runtime {onnxruntime.__version__} int8", reader

    options = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    compiled = openvino.Core().compile_model(folder / "int8.xml", "CPU", options)
    reader.model.encoder = Exported(lambda inputs: compiled(inputs).to_tuple())
    yield f"OpenVINO {openvino.__version__.split('-')[0]} int8", reader

    if int8.AVAILABLE:
        reader = load(exact=False)
        reader.budget = 1
        yield "oneDNN int8", reader
        reader.budget = packed_budget
        yield "oneDNN int8, packed as in mining", reader


def read(reader: Reader, parts: list[Proposed], seconds: float) -> list[Readings]:
    """As many parts as it starts within this much CPU time."""
    deadline = time.process_time() + seconds
    return [reader(windows_of(part)) for part in parts if time.process_time() < deadline]


def compare(folder: Path, warm_up: Proposed, parts: list[Proposed]) -> Iterator[dict[str, object]]:
    def senses(readings: list[Readings]) -> np.ndarray:
        pairs = zip(parts, readings, strict=False)
        return np.concatenate([site_senses(SETTINGS, *pair) for pair in pairs])

    reference: list[Readings] = []
    for name, reader in readers(folder):
        reader(windows_of(warm_up))
        clock, cpu = time.perf_counter(), time.process_time()
        readings = read(reader, parts, _MOST_SECONDS if reference else np.inf)
        clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
        reference = reference or readings
        exact = reference[: len(readings)]
        tokens = sum(len(windows_of(part).pieces) for part in parts[: len(readings)])
        errors = [one.answers - other.answers for one, other in zip(readings, exact, strict=True)]
        agrees = senses(readings) == senses(exact)
        yield {
            "Runtime": name,
            "Tokens": tokens,
            "Tokens a second": round(tokens / clock),
            "Tokens a CPU second": round(tokens / cpu),
            "Senses as in fp32": f"{agrees.mean():.1%} of {len(agrees)}",
            "Mean error of a logit": round(float(np.abs(np.concatenate(errors)).mean()), 3),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", type=Path, help="its start is timed, and its end calibrates NNCF")
    parser.add_argument("--exports", type=Path, required=True, help="takes about 400 MB")
    parser.add_argument("--words", type=int, default=4000)
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    texts = [" ".join(text.split(" ")[:_TEXT_WORDS]) for text in read_texts([args.text])]
    trees = TreeStage(SETTINGS)

    files = sorted(SETTINGS.model_folder().glob("*.safetensors"))
    folder = args.exports / hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]
    if not (folder / "int8.xml").exists():
        export(folder, trees(next(batches(texts[::-1], _CALIBRATION_WORDS))))
    parts = list(map(trees, batches(first_words(texts, args.words), _PART_WORDS)))
    warm_up = trees(next(batches(["It rained, so we stayed in. The roof leaked."], 1)))
    rows = list(compare(folder, warm_up, parts))
    for cells in [rows[0], ["---"] + ["--:"] * (len(rows[0]) - 1), *(row.values() for row in rows)]:
        print("|", " | ".join(map(str, cells)), "|")
    conclude(rows, {"cpu": torch.backends.cpu.get_cpu_capability()}, args.json)


if __name__ == "__main__":
    main()
