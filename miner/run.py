#!/usr/bin/env python3
"""`miner run` as a script, for `ray job submit -- miner/run.py INPUT... -o OUT`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python put this folder first, where the package's modules would shadow the standard library.
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    from miner.cli.main import main

    sys.exit(main(["run", *sys.argv[1:]]))
