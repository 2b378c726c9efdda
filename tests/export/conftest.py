import itertools
from pathlib import Path

import pytest

from miner.cli.main import main


@pytest.fixture
def export(tmp_path):
    """Runs `miner export` into a new folder, and returns it."""
    numbers = itertools.count()

    def run(mined: str, *options: str) -> Path:
        folder = tmp_path / f"export-{next(numbers)}"
        assert main(["export", mined, "-o", str(folder), *options]) == 0
        return folder

    return run


@pytest.fixture
def refusal(capsys):
    """Runs a `miner export` that must fail, and returns its one line."""

    def run(mined: str, folder: Path, *options: str) -> str:
        capsys.readouterr()
        assert main(["export", mined, "-o", str(folder), *options]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run
