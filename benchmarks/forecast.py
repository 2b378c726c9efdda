"""Compare `miner estimate` with the real run. The arguments go to both commands."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import MINER
from miner.pipeline.record import read_record

TOLERANCE = 0.25


def main(arguments: list[str]) -> int:
    forecast = json.loads(subprocess.check_output([MINER, "estimate", *arguments, "--json"]))
    forecast["relations"] = sum(forecast["relations"].values())
    with tempfile.TemporaryDirectory() as output:
        subprocess.run([MINER, "run", *arguments, "-o", output], check=True, stdout=sys.stderr)
        record = read_record(output)
        real = {
            "words": record.counts.words,
            "relations": record.counts.relations.total(),
            "output_bytes": sum(path.stat().st_size for path in Path(output).rglob("*.parquet")),
            "mining_seconds": record.seconds["mining"],
        }
    errors = {name: forecast[name] / value - 1 for name, value in real.items()}
    for name, error in errors.items():
        print(f"{name:<15}{forecast[name]:>14,.1f} forecast{real[name]:>14,.1f} real{error:>+8.1%}")
    return 0 if max(map(abs, errors.values())) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
