"""Which unit an actor gets next."""

from collections.abc import Hashable


class Backlog:
    """Hands out the numbers below `count`, in a consecutive run for each taker.

    A gzip file or a large row group can be read only from its start, so an actor that goes on
    where it stopped reads each byte once. An actor that runs out takes half of the longest run.
    """

    def __init__(self, count: int) -> None:
        self._runs: dict[Hashable, range] = {}
        self._unowned = [range(count)] if count else []

    def __bool__(self) -> bool:
        return bool(self._runs or self._unowned)

    def take(self, taker: Hashable) -> int:
        run = self._runs.pop(taker, None) or self._new_run()
        self._keep(taker, run[1:])
        return run[0]

    def release(self, taker: Hashable) -> None:
        if run := self._runs.pop(taker, None):
            self._unowned.append(run)

    def _new_run(self) -> range:
        if self._unowned:
            return self._unowned.pop()
        owner = max(self._runs, key=lambda taker: len(self._runs[taker]))
        run = self._runs.pop(owner)
        self._keep(owner, run[: len(run) // 2])
        return run[len(run) // 2 :]

    def _keep(self, taker: Hashable, run: range) -> None:
        if run:
            self._runs[taker] = run
