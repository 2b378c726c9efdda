"""The detector paper's five parameters: its best values, and a grid to search."""

from dataclasses import dataclass
from typing import NamedTuple

from miner.errors import MinerError


class Parameters(NamedTuple):
    learning_rate: float
    max_depth: int
    n_estimators: int  # rounds, each of one tree per class
    max_delta_step: float
    min_child_weight: float

    def __str__(self) -> str:
        return " ".join(f"{name}={value:g}" for name, value in self._asdict().items())


# Table 1.
PRESETS = {
    "pdtb": Parameters(0.2, 8, 500, 4, 1),
    "pdtb-weighted": Parameters(0.3, 8, 400, 4, 1),
    "tdb": Parameters(0.15, 10, 500, 4, 1),
    "tdb-weighted": Parameters(0.15, 8, 400, 4, 1),
}
# The paper does not give its grid. This one holds all of Table 1.
GRID: dict[str, list] = {
    "learning_rate": [0.15, 0.2, 0.3],
    "max_depth": [6, 8, 10],
    "n_estimators": [100, 200, 300, 400, 500],
    "max_delta_step": [0, 4],
    "min_child_weight": [1, 3],
}


@dataclass(frozen=True)
class Experiment:
    """One run of the paper's recipe."""

    preset: str = "pdtb"
    weighted: bool = False
    search: bool = False
    assignments: tuple[str, ...] = ()  # they replace the preset's values, or the grid's

    def grid(self) -> dict[str, list]:
        """The values to try. With no search, there is one for each parameter."""
        given = _parse_values(self.assignments)
        if self.search:
            return GRID | given
        if any(len(values) > 1 for values in given.values()):
            raise MinerError("A parameter has several values. Give one, or pass --search.")
        preset = PRESETS[self.preset + "-weighted" * self.weighted]
        return {name: [value] for name, value in preset._asdict().items()} | given


def _parse_values(assignments: tuple[str, ...]) -> dict[str, list]:
    """From options such as `max_depth=6,8`."""
    values = {}
    for assignment in assignments:
        name, _, items = assignment.partition("=")
        if name not in Parameters._fields:
            raise MinerError(f"No parameter {name!r}. Choose from {', '.join(Parameters._fields)}.")
        kind = Parameters.__annotations__[name]
        may_be_zero = name in ("max_delta_step", "min_child_weight")
        try:
            values[name] = [kind(item) for item in items.split(",")]
            if not all(0 < value < 1e6 or value == 0 and may_be_zero for value in values[name]):
                raise ValueError
        except ValueError:
            example = getattr(PRESETS["pdtb"], name)
            raise MinerError(f"Cannot use {assignment!r}. Write it as {name}={example}.") from None
    return values
