"""A progress bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time

from tqdm import tqdm

from miner.pipeline.counts import Counts

_LINE_SECONDS = 10.0
_BAR = "{percentage:3.0f}% |{bar}| {desc} [{elapsed}<{remaining}]"


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Progress:
    """Measured in planned bytes of text, since units differ in size."""

    def __init__(self, done: int, total: int) -> None:
        self._first = self._done = done
        self._total = max(total, 1)
        self._began = self._printed = time.monotonic()
        self._bar = tqdm(
            total=self._total, initial=done, bar_format=_BAR, disable=None, leave=False, miniters=0
        )

    def show(self, advanced: int, counts: Counts, workers: int) -> None:
        self._done += advanced
        if not workers and self._done == self._first:
            self._began = time.monotonic()  # Start-up says nothing about the time that is left.
        crew = f"{workers:,} working" if workers else "waiting for the cluster to start workers"
        text = f"{counts.words:,} words, {counts.relations.total():,} relations, {crew}"
        if not self._bar.disable:
            self._bar.set_description_str(text, refresh=False)
            self._bar.update(advanced)
        elif (moment := time.monotonic()) - self._printed >= _LINE_SECONDS:
            self._printed = moment
            if gained := self._done - self._first:
                left = (self._total - self._done) * (moment - self._began) / gained
                text += f", {tqdm.format_interval(left)} left"
            say(f"{self._done / self._total:.0%}: {text}")

    def close(self) -> None:
        self._bar.close()
