"""One forecast's view of a snapshot: the examples of past weeks, and today's chances."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playgraph_dagster.insights.forecasts.kinds import Forecast
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.tables import NUMBER, columns

WEEKS_FITTED = 4
"""One week is not enough: a holiday in it would throw every chance off."""
EXAMPLES_PER_WEEK = 100_000
EVENTS_PER_LOT = 1_000_000


class Examples(NamedTuple):
    """Parallel arrays, with an entry for each pair and week."""

    user: NDArray[Any]
    specified: NDArray[Any]
    features: NDArray[Any]
    """A row each. The first column is the simple rule."""
    happened: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if not (filled := [part for part in parts if len(part.user)]):
            return cls(np.empty(0, int), np.empty(0), np.empty((0, 1)), np.empty(0, bool))
        return cls(*map(np.concatenate, zip(*filled, strict=True)))

    @property
    def rarer_outcomes(self) -> int:
        """How many came about or, if those are fewer, how many did not."""
        return int(min(self.happened.sum(), (~self.happened).sum()))


class ForecastHistory:
    """Makes the tables of `sql/forecasts/prepare.sql`. The views and `twins` are open."""

    def __init__(self, database: Database, forecast: Forecast, at_ms: int) -> None:
        self._database, self._forecast = database, forecast
        plan = columns(at_ms=NUMBER, lot_size=NUMBER, cuts=NUMBER)
        database.create("forecast_plan", plan, [(at_ms, EVENTS_PER_LOT, WEEKS_FITTED + 1)])
        database.run(f"forecasts/{forecast.name}/events")
        database.run("forecasts/prepare")
        (extent,) = database.rows("forecasts/extent")
        self._lots: list[int] = extent["lots"]
        self.days: float = extent["history_days"]

    def examples(self, weeks_back: int) -> Examples:
        """The pairs as they stood that long ago, of a random sample of users if they are many."""
        parts: list[Examples] = []
        for cut in self._described(weeks_back):
            room = EXAMPLES_PER_WEEK - sum(len(part.user) for part in parts)
            parts += map(_arrays, self._database.batches("forecasts/examples", **cut, most=room))
            if sum(len(part.user) for part in parts) >= EXAMPLES_PER_WEEK:
                break
        return Examples.joined(parts)

    def chances(self, intercept: float, weights: Sequence[float]) -> Iterator[pa.RecordBatch]:
        for cut in self._described(weeks_back=0):
            yield from self._database.batches(
                "forecasts/chances", lot=cut["lot"], intercept=intercept, weights=list(weights)
            )

    def _described(self, weeks_back: int) -> Iterator[dict[str, int]]:
        """Fills the table `described` with one lot after another."""
        for lot in self._lots if self.days >= 7 * weeks_back else ():
            cut = {"weeks_back": weeks_back, "lot": lot}
            self._database.run(f"forecasts/{self._forecast.name}/candidates", **cut)
            if len(self._database.connection.table("candidates")):
                self._database.run("forecasts/features", **cut)
                yield cut


def _arrays(batch: pa.RecordBatch) -> Examples:
    return Examples(
        batch["owner"].to_numpy(),
        batch["specified"].to_numpy(),
        batch["features"].flatten().to_numpy().reshape(len(batch), -1),
        batch["happened"].to_numpy(zero_copy_only=False),
    )
