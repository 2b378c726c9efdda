"""Getting one unit mined: try again, then find the documents that kill its worker.

`attempts` yields tasks, and is sent each one's Outcome, or a Crash. It knows nothing of Ray.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TypeVar

from miner.pipeline.tasks import Outcome, Task

# Workers also die by chance, so nothing is blamed for fewer deaths in a row than this.
_TRIES = 3
# More than this in one unit points to a broken node or too little memory, not to the text.
MOST_CULPRITS = 8
# Each death costs a restart, so a search tries many small groups rather than two halves.
_GROUPS = 16


@dataclass(frozen=True)
class Crash:
    cause: str


T = TypeVar("T")
Attempts = Generator[Task, Outcome | Crash, T]


def attempts(task: Task) -> Attempts[Outcome | Crash]:
    result = yield from _insist(task)
    if isinstance(result, Outcome):
        return result
    reading = yield from _insist(replace(task, only=range(0)))
    if isinstance(reading, Crash):
        return reading
    culprits: list[int] = []
    yield from _search(task, range(reading.counts.documents), culprits)
    if len(culprits) > MOST_CULPRITS:
        return result
    return (yield from _insist(replace(task, crashed=tuple(culprits))))


def _insist(task: Task) -> Attempts[Outcome | Crash]:
    for _ in range(_TRIES):
        if isinstance(result := (yield task), Outcome):
            break
    return result


def _search(task: Task, suspects: range, culprits: list[int]) -> Attempts[None]:
    step = max(-(-len(suspects) // _GROUPS), 1)
    for first in range(0, len(suspects), step):
        group = suspects[first : first + step]
        trial = replace(task, only=group)
        if len(culprits) > MOST_CULPRITS:
            return
        if len(group) == 1:
            if isinstance((yield from _insist(trial)), Crash):
                culprits.append(group.start)
        elif isinstance((yield trial), Crash):
            yield from _search(task, group, culprits)
