"""Read a corpus's files, and say where one is at fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from miner.errors import MinerError


def read_text(path: Path, encoding: str = "utf-8-sig", newline: str | None = None) -> str:
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            return file.read()
    except OSError as error:
        raise MinerError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise MinerError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from None


def read_beside_wsj(path: Path, newline: str | None = None) -> str:
    """A file of a corpus that may hold Wall Street Journal articles, which are Latin-1."""
    if not path.name.startswith("wsj_"):
        return read_text(path, newline=newline)
    # The header is no part of the article, but offsets count it.
    return read_text(path, "latin-1", newline).replace(".START", " " * len(".START"), 1)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, counted from 1."""
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


@contextmanager
def located(path: Path, line: int) -> Iterator[None]:
    """Turn a ValueError into a message that names the line."""
    try:
        yield
    except ValueError as error:
        raise MinerError(f"{path}:{line}: {error}.") from None


def visible_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())
