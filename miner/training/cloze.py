"""Pre-training examples from `miner export --format cloze`: two arguments around one mask."""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json

from miner.detector.cuts import Cuts
from miner.detector.lexicon import Anchors
from miner.detector.model import Candidates
from miner.errors import MinerError
from miner.pcp.answers import Answer, answer_for
from miner.pcp.config import PcpConfig
from miner.pcp.prompts import Pairs
from miner.pcp.windows import WindowBuilder
from miner.text.language import Language
from miner.text.segments import segment
from miner.training.examples import IGNORE, Labelled

_FIELDS = pa.schema(dict.fromkeys(("arg1", "arg2", "connective", "sense"), pa.string()))


def read_cloze(path: Path, answers: list[Answer]) -> tuple[Pairs, list[int]]:
    """The pairs and their answers. Those whose sense has no answer word are left out."""
    try:
        options = pyarrow.json.ParseOptions(_FIELDS, unexpected_field_behavior="ignore")
        rows = pyarrow.json.read_json(path, parse_options=options).drop_null().to_pylist()
    except (OSError, pa.ArrowInvalid) as error:
        raise MinerError(f"Cannot read {path} as JSON Lines: {error}") from None
    find = cache(partial(answer_for, answers))
    pairs: dict[str, list[str]] = {"arg1": [], "arg2": [], "connective": []}
    chosen = []
    for row in rows:
        answer = find(row["sense"], row["connective"].lower())
        if answer is not None and row["arg1"].strip() and row["arg2"].strip():
            chosen.append(answer)
            for name, texts in pairs.items():
                texts.append(" ".join(row[name].split()))
    if not chosen:
        raise MinerError(
            f"{path} has no usable pairs. Write it with `miner export --format cloze`."
        )
    return pairs, chosen


def in_running_text(
    pairs: Pairs, answers: list[int], config: PcpConfig, language: Language
) -> Labelled:
    texts = [" ".join(pair) for pair in zip(pairs["arg1"], pairs["arg2"], strict=True)]
    cuts = list(map(len, pairs["arg1"]))
    segments = segment(pa.array(texts, pa.large_string()), language)
    edges = segments.tokens.document_starts.astype(np.int64)
    in_arg1 = segments.tokens.start < np.repeat(cuts, np.diff(edges))
    sites = edges[:-1] + np.add.reduceat(in_arg1, edges[:-1], dtype=np.int64)
    ranges = np.column_stack([edges[:-1], sites, sites, edges[1:]])
    candidates = Candidates(
        Anchors.at_sites(sites), np.zeros(len(sites)), ranges, np.ones(len(sites))
    )
    settled = Cuts.without_choice(candidates.anchors)
    windows = WindowBuilder(config.vocabulary()).lay_out(segments, candidates, settled)
    unknown, no_layouts = np.full(len(sites), IGNORE), np.zeros((len(sites), 0), np.int64)
    return Labelled(windows, np.array(answers), unknown, unknown, no_layouts, no_layouts)
