import numpy as np
import pyarrow as pa
import pytest
import torch
from tokenizers import Tokenizer

from miner.pcp.batching import Batcher
from miner.settings import Settings
from miner.stages import TreeStage, fetch_encoder
from tests.prose import SAMPLE, scrambled


@pytest.fixture(scope="module")
def propose():
    stage = TreeStage(Settings())
    return lambda texts: stage(pa.array(texts, pa.large_string()))


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(fetch_encoder(Settings()) / "tokenizer.json"))


def test_a_window_is_running_text_with_a_mask_at_each_site(propose, tokenizer):
    windows = propose(["The river rose. They didn’t\ncare.".replace("\n", "  ")]).windows
    expected = tokenizer.encode(" The river rose. <mask> They didn't care.").ids
    assert windows.pieces.tolist() == expected


def test_text_with_nothing_to_decide_is_not_encoded(propose):
    assert len(propose(["Opening hours\nThe shop sells maps."]).windows.pieces) == 0


@pytest.mark.parametrize("seed", range(5))
def test_only_sites_are_masks_and_batches_cover_each_candidate_once(propose, tokenizer, seed):
    texts = [scrambled(20 * seed + index, 600) for index in range(20)] + [" ".join(SAMPLE * 3)]
    proposed = propose(texts)
    windows, is_site = proposed.windows, proposed.proposals.candidates.anchors.entry < 0
    mask, closing = tokenizer.token_to_id("<mask>"), tokenizer.token_to_id("</s>")
    assert ((windows.pieces[windows.reads] == mask) == is_site).all()
    assert np.flatnonzero(windows.pieces == closing).tolist() == (windows.edges[1:] - 1).tolist()

    batcher, seen = Batcher(windows), []
    for group in batcher.by_length(700, batcher.useful):
        batch = batcher.pack(group, torch.device("cpu"))
        assert max(batch.lengths) * len(group) <= 700 and max(batch.lengths) <= 512
        rows = batch.candidates
        assert (
            batch.pieces[batch.reads[batch.candidate_reads]].numpy()
            == windows.pieces[windows.reads[rows]]
        ).all()
        assert (
            batch.pieces[batch.cut_pieces].numpy() == windows.pieces[windows.cut_pieces[rows]]
        ).all()
        seen += rows.tolist()
    assert sorted(seen) == list(range(len(is_site)))
