"""Pre-training examples from `miner export --format cloze`: two arguments around one mask."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.json

from miner.detector.lexicon import Anchors
from miner.detector.model import Candidates
from miner.errors import MinerError
from miner.pcp.answers import answer_for
from miner.pcp.config import PcpConfig
from miner.pcp.windows import WindowBuilder
from miner.text.language import Language
from miner.text.segments import segment
from miner.training.examples import IGNORE, Labelled

_FIELDS = pa.schema(dict.fromkeys(("arg1", "arg2", "connective", "sense"), pa.string()))


def read_cloze(path: Path, config: PcpConfig, language: Language) -> Labelled:
    """Pairs whose sense has no answer word are left out."""
    try:
        options = pyarrow.json.ParseOptions(_FIELDS, unexpected_field_behavior="ignore")
        rows = pyarrow.json.read_json(path, parse_options=options).drop_null().to_pylist()
    except (OSError, pa.ArrowInvalid) as error:
        raise MinerError(f"Cannot read {path} as JSON Lines: {error}") from None
    texts, cuts, answers = [], [], []
    for row in rows:
        answer = answer_for(config.answers, row["sense"], row["connective"].lower())
        first, second = (" ".join(row[name].split()) for name in ("arg1", "arg2"))
        if answer is not None and first and second:
            texts.append(f"{first} {second}")
            cuts.append(len(first))
            answers.append(answer)
    if not texts:
        raise MinerError(
            f"{path} has no usable pairs. Write it with `miner export --format cloze`."
        )

    segments = segment(pa.array(texts, pa.large_string()), language)
    edges = segments.tokens.document_starts.astype(np.int64)
    in_arg1 = segments.tokens.start < np.repeat(cuts, np.diff(edges))
    sites = edges[:-1] + np.add.reduceat(in_arg1, edges[:-1], dtype=np.int64)
    ranges = np.column_stack([edges[:-1], sites, sites, edges[1:]])[:, None]
    even = np.full((len(sites), 1), 0.5, np.float32)
    candidates = Candidates(Anchors.at_sites(sites), np.zeros(len(sites)), ranges, even)
    windows = WindowBuilder(config.encoder_folder())(segments, candidates)
    unknown = np.full(len(sites), IGNORE)
    return Labelled(candidates, windows, np.array(answers), unknown, unknown, unknown[:, None])
