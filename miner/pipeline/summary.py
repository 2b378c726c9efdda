"""Counts and times, as lines for people."""

from collections import Counter

from miner.pipeline.counts import Counts

_MOST_LISTED = 20


def count_lines(counts: Counts) -> list[str]:
    documents = f"{counts.mined:,} mined, {counts.skipped.total():,} skipped"
    if counts.skipped:
        documents += f": {breakdown(counts.skipped)}"
    relations = f" ({breakdown(counts.relations)})" if counts.relations else ""
    lines = [
        line("Documents", f"{counts.documents:,} ({documents})"),
        line("Words", f"{counts.words:,}"),
        line("Relations", f"{counts.relations.total():,}{relations}"),
    ]
    if counts.repaired:
        lines.append(line("Repaired", f"{counts.repaired:,} with invalid UTF-8"))
    return lines + [line("Crashed", document) for document in shortened(counts.crashed)]


def time_lines(words: int, seconds: dict[str, float]) -> list[str]:
    speed = f", {words / seconds['mining']:,.0f} words a second" if seconds["mining"] else ""
    return [
        line("Start-up", duration(seconds["startup"])),
        line("Mining", duration(seconds["mining"]) + speed),
    ]


def line(label: str, text: str) -> str:
    return f"{label:<11}{text}"


def breakdown(counter: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common())


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def shortened(messages: list[str]) -> list[str]:
    extra = len(messages) - _MOST_LISTED
    return messages[:_MOST_LISTED] + [f"and {extra:,} more, in _run.json"] * (extra > 0)
