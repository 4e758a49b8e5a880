"""The figures that come from Dagster's history: the stream's reports and the previous reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate

from playgraph_dagster.ingestion.report import LAG_PERCENTILES

WINDOW = timedelta(minutes=5)
"""How often health is read, and so how far back it looks at the stream."""

# Each reading hands these on to the next, since housekeeping removes the stream's old runs.
BASELINE = "plays_edges_baseline"
"""The most edges seen, erased ones included, or the size last accepted."""
QUIET = "quiet_seconds"
_STALLED = "stalled_seconds"

Figures = dict[str, int]


@dataclass(frozen=True)
class RecentRuns:
    stream_reports: Sequence[Mapping[str, int]] = ()
    """The figures of each batch within `WINDOW`."""
    failed_runs: int = 0
    """The stream's, within `WINDOW`."""
    earlier: Mapping[str, int] = field(default_factory=dict)
    """The figures of the previous reading of health."""
    seconds_since_earlier: float = 0
    stream_moved_since_earlier: bool = False
    failed_messages: int | None = None
    """How many those failed runs held. A continuous run does not say."""

    @property
    def baseline(self) -> int | None:
        return self.earlier.get(BASELINE, self.earlier.get("plays_edges"))

    @property
    def stalled_seconds(self) -> int | None:
        """How long messages have waited without any batch being written."""
        earlier = self.earlier
        had_messages = earlier.get("queue_depth") or earlier.get("in_flight") or _STALLED in earlier
        if self.stream_moved_since_earlier or not had_messages:
            return None
        before = earlier.get("oldest_message_seconds", earlier.get(_STALLED, 0))
        return before + round(self.seconds_since_earlier)

    @property
    def quiet_seconds(self) -> int | None:
        """How long ago the last Play event came. The topic's other events do not count."""
        ours = [report["received"] - report.get("ignored", 0) for report in self._batches]
        if any(ours) if ours else self.stream_moved_since_earlier:
            return 0
        if QUIET in self.earlier:
            return self.earlier[QUIET] + round(self.seconds_since_earlier)
        return None

    def carried_over(self, figures: Figures) -> Figures:
        """What the next reading compares with, where an outage kept this one from seeing it."""
        carried = {}
        if BASELINE not in figures and self.baseline is not None:
            carried[BASELINE] = self.baseline
        if "oldest_message_seconds" not in figures and self.stalled_seconds:
            carried[_STALLED] = self.stalled_seconds
        return carried

    def stream_figures(self) -> Figures:
        """An idle stream has no lag or write time, and a zero would bend the plot."""
        batches = self._batches
        figures = {
            name: sum(batch.get(name, 0) for batch in batches)
            for name in ("received", "written", "known", "ignored", "dead_lettered")
        }
        figures.update(batches=len(batches), failed_runs=self.failed_runs)
        if self.failed_messages is not None:
            figures["failed_messages"] = self.failed_messages
        for percent in LAG_PERCENTILES:
            name = f"lag_p{percent}_ms"
            if lags := [(batch[name], batch["received"]) for batch in batches if name in batch]:
                figures[name] = _weighted_percentile(lags, percent)
        if batches:
            # A small batch's time is mostly fixed cost, which must not be scaled up.
            thousands = sum(max(batch["received"] / 1000, 1) for batch in batches)
            figures["write_ms_per_1000"] = round(sum(b["write_ms"] for b in batches) / thousands)
        return figures

    @property
    def _batches(self) -> list[Mapping[str, int]]:
        return [report for report in self.stream_reports if report.get("received")]


def _weighted_percentile(lags_and_sizes: list[tuple[int, int]], percent: int) -> int:
    """Each batch counts by its size, so that one redelivered straggler does not speak for all."""
    lags, sizes = zip(*sorted(lags_and_sizes), strict=True)
    needed = sum(sizes) * percent / 100
    return int(next(lag for lag, n in zip(lags, accumulate(sizes), strict=True) if n >= needed))
