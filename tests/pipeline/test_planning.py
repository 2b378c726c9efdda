"""Seeded properties of units, batches, samples, the backlog, the culprit search and pool sizes."""

import itertools
import random

import pyarrow as pa
import pytest

from miner import batches
from miner.pipeline.attempts import MOST_CULPRITS, Crash, attempts
from miner.pipeline.backlog import Backlog
from miner.pipeline.counts import Counts
from miner.pipeline.files import InputFile
from miner.pipeline.formats.layout import Extent, Survey
from miner.pipeline.plan import Plan
from miner.pipeline.sampling import spread_sample
from miner.pipeline.sizing import Machines, pool_sizes
from miner.pipeline.tasks import Outcome, Task
from miner.pipeline.units import cut_units, size_of, text_bytes

seeds = pytest.mark.parametrize("seed", range(25))


def random_surveys(chance):
    surveys = {}
    for file in range(chance.randint(1, 30)):
        groups = [chance.choice([1, 7, 300]) for _ in range(chance.randint(0, 4))]
        bounds = [0, *itertools.accumulate(groups)]
        extents = [
            Extent(start, stop, (stop - start) * chance.choice([0, 40, 900]))
            for start, stop in itertools.pairwise(bounds)
        ]
        surveys[f"folder{file % 3}/part{file // 3}"] = Survey(extents, bounds[-1])
    return surveys


def positions(pieces):
    return [(piece.source, row) for piece in pieces for row in range(piece.start, piece.stop)]


@seeds
def test_units_hold_each_document_once_whatever_the_listing_order(seed):
    chance = random.Random(seed)
    surveys, target = random_surveys(chance), chance.choice([1000, 20_000, 10**6])
    units = cut_units(surveys, target)
    everything = [(name, row) for name in sorted(surveys) for row in range(surveys[name].documents)]
    assert positions(itertools.chain(*units)) == everything
    assert all(size_of(unit) <= target + 900 for unit in units)
    assert cut_units(dict(chance.sample(list(surveys.items()), len(surveys))), target) == units


def test_tiny_files_share_units():
    surveys = {f"{file}.txt": Survey([Extent(0, 1, 2000)], 1) for file in range(10_000)}
    assert len(cut_units(surveys, 1 << 20)) < 3 * text_bytes(surveys) >> 20


@seeds
def test_batches_hold_each_text_once_and_pass_their_size_by_one_text_at_most(seed, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 100)
    texts = random.Random(seed).choices([None, "", "é" * 20, "x" * 250], k=seed)
    cut = batches.cut_batches(pa.array(texts, pa.large_string()))
    assert pa.concat_arrays(cut.values()).to_pylist() == texts
    for first, batch in cut.items():
        assert batch.to_pylist() == texts[first : first + len(batch)]
        assert sum(len((text or "").encode()) for text in batch.to_pylist()[:-1]) < 100


@seeds
def test_a_revised_plan_keeps_what_it_can_and_survives_saving(seed):
    chance = random.Random(seed)
    surveys = random_surveys(chance)
    files = {name: InputFile(name, "parquet", 1, "same", name) for name in surveys}
    plan = Plan({"--keep": ["n"]}, {"n": pa.list_(pa.int8())})
    plan = plan.revised(files, cut_units(surveys, 50_000))
    gone = chance.choice(list(files))
    revised = plan.revised({name: file for name, file in files.items() if name != gone}, [])

    assert Plan.from_json(revised.to_json()) == revised
    assert sorted(positions(itertools.chain(*revised.units.values()))) == [
        pair for pair in positions(itertools.chain(*plan.units.values())) if pair[0] != gone
    ]
    for number, unit in plan.units.items():
        assert revised.units.get(number) == (None if gone in {p.source for p in unit} else unit)


@seeds
def test_a_sample_repeats_nothing_and_follows_the_text(seed):
    chance = random.Random(seed)
    rows = {name: chance.randint(2000, 9000) for name in "abc"}
    surveys = {name: Survey([Extent(0, count, count * 500)], count) for name, count in rows.items()}
    sample = positions(spread_sample(surveys, 100, chance.choice([100, 4000, 10**6])))
    assert len(set(sample)) == len(sample)
    for name, count in rows.items():
        share = sum(source == name for source, _ in sample) / len(sample)
        assert share == pytest.approx(count / sum(rows.values()), abs=0.03)


@seeds
def test_the_backlog_deals_each_unit_once_and_mostly_in_runs(seed):
    chance = random.Random(seed)
    backlog, taken = Backlog(2000), {taker: [] for taker in range(chance.randint(1, 6))}
    while backlog:
        taker = chance.choice(list(taken))
        taken[taker].append(backlog.take(taker))
        if chance.random() < 0.005:
            backlog.release(taker)
    assert sorted(itertools.chain(*taken.values())) == list(range(2000))
    jumps = sum(b != a + 1 for run in taken.values() for a, b in itertools.pairwise(run))
    assert jumps < 100


def play(documents, poisoned, dies_by_chance):
    """Drive the attempts at one unit, and give how they ended and the last task."""
    steps = attempts(Task(0, (), {}))
    task = next(steps)
    while True:
        mined = set(range(documents) if task.only is None else task.only) - set(task.crashed)
        died = mined & poisoned or dies_by_chance()
        try:
            task = steps.send(Crash("died") if died else Outcome(Counts(documents=documents)))
        except StopIteration as stop:
            return stop.value, task


@seeds
def test_exactly_the_poisoned_documents_are_left_out(seed):
    chance = random.Random(seed)
    documents = chance.choice([3, 40, 5000])
    poisoned = set(chance.sample(range(documents), chance.randint(0, 3)))
    luck = itertools.cycle([True, True, False, False, True, False])
    result, task = play(documents, poisoned, lambda: next(luck))
    assert isinstance(result, Outcome)
    assert (task.only, set(task.crashed)) == (None, poisoned)


def test_a_unit_is_given_up_when_too_many_documents_seem_guilty():
    result, _ = play(100, set(range(MOST_CULPRITS + 1)), lambda: False)
    assert result == Crash("died")


@seeds
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_both_pools_fit_the_cluster_together(seed, device):
    chance = random.Random(seed)
    machines = [
        Machines(chance.choice([1, 2, 64]), gpus, chance.choice([1e9, 1e12]), chance.randint(1, 9))
        for gpus in (0, chance.choice([1, 8]))
    ]
    pools = pool_sizes(machines, 500e6, device, chance.choice([None, 1, 5]))
    assert all(pool.actors for pool in pools)
    for resource in ("cpus", "gpus"):
        asked = sum(pool.actors * getattr(pool, resource) for pool in pools)
        assert asked <= sum(kind.count * getattr(kind, resource) for kind in machines) + 1e-9


@pytest.mark.parametrize(("weights", "encoders"), [(90e6, 2), (500e6, 2), (1.4e9, 1)])
def test_two_cores_get_a_tree_actor_and_the_encoders_that_memory_holds(weights, encoders):
    pools = pool_sizes([Machines(2, 0, 8e9)], weights, "cpu", None)
    assert [pool.actors for pool in pools] == [1, encoders]
