"""How many units a second can one driver deal out, and how large a cluster does that feed?

The dealer and the pools are the real ones. The actors do no work, but they share this machine's
cores with the driver, so the driver's own CPU time is reported beside the clock.
"""

import argparse
import json
import time
from collections import Counter

from miner.pipeline import cluster
from miner.pipeline.counts import Counts
from miner.pipeline.files import InputFile
from miner.pipeline.sizing import PoolSize
from miner.pipeline.tasks import Outcome, Task
from miner.pipeline.units import Piece, unit_bytes

BYTES_PER_WORD = 6


class StandIn:
    def start(self) -> None:
        pass

    def mine(self, task: Task) -> Outcome:
        return Outcome(Counts(documents=1, mined=1, relations=Counter(explicit=task.number)))

    def propose(self, task: Task) -> tuple[None, int]:
        return None, task.number

    def encode(self, task: Task, parcel: int) -> Outcome:
        assert parcel == task.number
        return self.mine(task)


def measure(units: int, actors: int, stages: int) -> dict[str, float]:
    from miner.pipeline.dealer import Dealer
    from miner.pipeline.pool import Pool

    source = "s3://bucket/corpus/part-00000.parquet"
    files = {source: InputFile(source, "parquet", 1 << 30, "ETag:0", source)}
    tasks = [Task(n, (Piece(source, n, n + 1, 1 << 20),), files) for n in range(units)]
    pools = [Pool(StandIn) for _ in range(stages)]
    size = PoolSize(actors // stages, depth=2)
    dealer = Dealer(pools[0], pools[1] if stages == 2 else None, lambda: (size, size))

    total, began = Counts(), None
    for endings in dealer.deal(tasks):
        for _, outcome in endings:
            total.add(outcome.counts)
        now = total.documents, time.perf_counter(), time.process_time()
        if began is None and all(pool.running == size.actors for pool in pools):
            began = now
    assert (total.documents, total.relations.total()) == (units, sum(range(units)))
    if began is None or began[0] > units / 2:
        raise SystemExit("Most units were over before all actors had started. Raise --units.")
    dealt, seconds, cpu_seconds = (end - start for start, end in zip(began, now, strict=True))
    return {"units_a_second": dealt / seconds, "driver_cpu_ms_a_unit": 1000 * cpu_seconds / dealt}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=40_000)
    parser.add_argument("--actors", type=int, default=8)
    parser.add_argument(
        "--words-a-second", type=float, default=1e6, help="of one real worker (default: 1e6)"
    )
    args = parser.parse_args()
    unit_seconds = unit_bytes(10**12, False) / BYTES_PER_WORD / args.words_a_second
    results = {}
    with cluster.connected(None):
        for name, stages in (("one_pool", 1), ("two_pools", 2)):
            result = measure(args.units, args.actors, stages)
            result["workers_fed"] = result["units_a_second"] * unit_seconds
            results[name] = {key: round(value, 2) for key, value in result.items()}
    print(json.dumps(vars(args) | {"unit_seconds": round(unit_seconds, 2)} | results, indent=2))


if __name__ == "__main__":
    main()
