"""Time each stage and whole `miner run` jobs on this machine's CPUs, beside the papers' methods.

    python -m benchmarks.cpu GUM TEXT.parquet... [--json FILE]

Everything uses every core: stages and baselines as one single-threaded process a core, which is
their fastest layout. Loading models and starting Ray are left out, and reported separately.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from benchmarks.timing import Measurement, batches, count_words, first_words, report, timed
from miner.detector.lexicon import without_overlaps
from miner.detector.model import Detector
from miner.detector.paper import Labeller
from miner.pipeline.record import read_record
from miner.pipeline.workers import keep_freed_memory
from miner.settings import Settings
from miner.stages import EncoderStage, TreeStage, fetch_encoder, finish_explicit
from miner.text.segments import segment
from miner.training.paper import feature_matrix, fit_labeller, label_tokens
from miner.training.readers import read_corpus

Work = Callable[[], tuple[int, int]]  # returns its outputs and tokens
CORES = len(os.sched_getaffinity(0))
EXPLICIT, DEFAULT, SMALL = Settings("explicit"), Settings(), Settings(model="small")
TREES, PLAIN, TUNED = "the paper's trees", "plain pair prompt", "tuned pair prompt"
_BATCH_WORDS = 150_000
_WARM_UP = "It rained, so we stayed in. The roof leaked."


def paper_trees(folder: Path, texts: list[str]) -> Work:
    labeller = Labeller.load(folder)
    matrix = feature_matrix(texts, Detector.load(EXPLICIT.detector_folder()), labeller)
    predict = labeller.booster.inplace_predict
    return lambda: (int((predict(matrix).argmax(1) == 1).sum()), len(matrix))


def over_batches(step: Callable[[Any], tuple[int, int]], inputs: list[Any]) -> Work:
    def work() -> tuple[int, int]:
        outputs, tokens = zip(*map(step, inputs), strict=True)
        return sum(outputs), sum(tokens)

    return work


def tree_stage(depth: str, texts: list[str]) -> Work:
    stage = TreeStage(DEFAULT if depth == "windows" else EXPLICIT)
    detector = stage.detector

    def step(batch: pa.LargeStringArray) -> tuple[int, int]:
        if depth in ("relations", "windows"):
            proposed = stage(batch)
            found = (
                proposed.windows.reads
                if proposed.windows
                else finish_explicit(proposed, EXPLICIT).relations
            )
            return len(found), len(proposed.proposals.segments.sentence)
        segments = segment(batch, detector.language)
        if depth == "sentences":
            return len(segments.document), len(segments.sentence)
        anchors, logits = detector.score_connectives(detector.weights.tagger.tag(segments))
        return len(without_overlaps(anchors, logits, detector.threshold)), len(segments.sentence)

    return over_batches(step, list(batches(texts, _BATCH_WORDS)))


def encoder_stage(settings: Settings, texts: list[str]) -> Work:
    encoder = EncoderStage(settings, "cpu", threads=1)
    proposed = list(map(TreeStage(settings), batches(texts, _BATCH_WORDS)))
    return over_batches(lambda p: (len(encoder(p).relations), len(p.windows.pieces)), proposed)


def pair_prompt(tuned: bool, texts: list[str]) -> Work:
    from benchmarks.pair_prompt import PairPrompt

    model = PairPrompt(fetch_encoder(DEFAULT), tuned)
    return lambda: model(texts)


def _run_share(prepare: Callable[[list[str]], Work], texts: list[str], barrier: Any) -> Any:
    keep_freed_memory()  # as the actors do
    prepare([_WARM_UP])()  # warm up
    work = prepare(texts)
    barrier.wait()
    return timed(work)


def on_every_core(
    name: str, prepare: Callable[[list[str]], Work], texts: list[str], baseline: str = ""
) -> Measurement:
    """The time is the processes' mean, so that an uneven split costs nothing."""
    print(f"Timing {name}", file=sys.stderr)
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(CORES, context) as pool:
        run = partial(_run_share, prepare, barrier=manager.Barrier(CORES, timeout=600))
        shares = pool.map(run, [texts[core::CORES] for core in range(CORES)])
        seconds, outputs, tokens = map(sum, zip(*shares, strict=True))
    return Measurement(name, seconds / CORES, count_words(texts), tokens, outputs, baseline)


def whole_job(
    stage: Measurement, texts: list[str], copies: int, option: tuple[str, ...], folder: Path
) -> tuple[Measurement, float]:
    """A real run over copies of the texts that `stage` was timed on, and its start-up seconds."""
    source, output = folder / f"{option[1]}-in", folder / f"{option[1]}-out"
    source.mkdir()
    for copy in range(copies):
        pq.write_table(pa.table({"text": texts}), source / f"{copy}.parquet", row_group_size=1000)
    command = ["-m", "miner.run", source, "-o", output, *option]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run(
        [sys.executable, *map(str, command)], check=True, stdout=sys.stderr, env=environment
    )
    rows, seconds = pyarrow.dataset.dataset(output).count_rows(), read_record(str(output)).seconds
    if rows != copies * stage.outputs:
        raise SystemExit(
            f"The job wrote {rows} relations; the stages found {copies * stage.outputs}."
        )
    job = replace(
        stage,
        name=f"`miner run {' '.join(option)}`",
        seconds=seconds["mining"],
        words=copies * stage.words,
        tokens=copies * stage.tokens,
        outputs=rows,
    )
    return job, round(seconds["startup"], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a labelled corpus, to train the paper's trees")
    parser.add_argument(
        "text", type=Path, nargs="+", help="the encoders read the first file's start"
    )
    parser.add_argument("--encoder-words", type=int, default=30_000 * CORES)
    parser.add_argument("--copies", type=int, default=4, help="of the text, in the explicit job")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    texts = [text for path in args.text for text in pq.read_table(path)["text"].to_pylist()]
    few = first_words(texts, args.encoder_words)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        detector = Detector.load(EXPLICIT.detector_folder())
        fit_labeller(label_tokens(read_corpus(args.corpus, "train"), detector)).save(folder)
        os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
        rows = [
            on_every_core(TREES, partial(paper_trees, folder), first_words(texts, 125_000 * CORES)),
            on_every_core("Tokens and sentences", partial(tree_stage, "sentences"), texts),
            on_every_core("... and connectives", partial(tree_stage, "connectives"), texts, TREES),
            on_every_core(
                "... and senses, arguments, rows", partial(tree_stage, "relations"), texts, TREES
            ),
        ]
        startups = {}

        def add_job(texts: list[str], copies: int, *option: str) -> None:
            job, startups[f"{option[1]}_startup_seconds"] = whole_job(
                rows[-1], texts, copies, option, folder
            )
            rows.append(job)

        add_job(texts, args.copies, "--relations", "explicit")
        fewest, both = first_words(few, args.encoder_words // 6), f"{PLAIN}; {TUNED}"
        rows += [
            on_every_core(PLAIN, partial(pair_prompt, False), fewest),
            on_every_core(TUNED, partial(pair_prompt, True), few, PLAIN),
            on_every_core("Trees and windows", partial(tree_stage, "windows"), texts),
        ]
        for settings, copies in (DEFAULT, 1), (SMALL, 3):
            stage = partial(encoder_stage, settings)
            rows.append(on_every_core(f"Encoder of {settings.model}", stage, few, both))
            add_job(few, copies, "--model", settings.model)
    report(rows, dict(startups), args.json)


if __name__ == "__main__":
    main()
