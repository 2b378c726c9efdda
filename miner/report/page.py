"""Puts the summary, the styles and the scripts into one HTML file."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any

from miner.errors import MinerError
from miner.mined import MinedRun
from miner.pipeline import storage
from miner.report.summary import summarise

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom", "csv", "rates", "connectives", "comparison", "run", "examples", "main")
_SIGNATURE = b'<meta name="generator" content="Discourse Miner">'


def write_report(
    mined: MinedRun, url: str, by: str | None, example_count: int, overwrite: bool = False
) -> None:
    """An earlier report at `url` is replaced; any other file only if `overwrite`."""
    if example_count < 0:
        raise MinerError(f"--examples is {example_count}. Use 0 or more.")
    if (
        not overwrite
        and (earlier := storage.read_if_there(url))
        and _SIGNATURE not in earlier[:500]
    ):
        raise MinerError(
            f"{storage.public(url)} exists and is not a report. "
            "Pass --overwrite, or choose another -o."
        )
    storage.write_atomically(url, render(summarise(mined, by, example_count)).encode())


def render(summary: dict[str, Any]) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = _asset("style.css")
    # Mined text is only ever in this JSON, where no "<" is left to end the element early.
    data = json.dumps(summary, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return Template(_asset("page.html")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}",
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
