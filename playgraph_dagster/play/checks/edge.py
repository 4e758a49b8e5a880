"""An edge as the checks read it, damaged or not."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.play import offers
from playgraph_dagster.play.offers import Offers
from playgraph_dagster.play.writer import Pair

WHOLE_ARCHIVE = 2**62

EARLIEST = datetime(1, 1, 2, tzinfo=UTC)
LATEST = datetime(9999, 12, 30, tzinfo=UTC)


class CheckedEdge(NamedTuple):
    """One item of `play/checks/read_edges`. With `mistyped`, the fields after it are not read."""

    app_id: str
    user_id: str
    id: str
    mistyped: list[str]
    at_ms: Sequence[int] = ()
    transaction_ids: Sequence[str] = ()
    points_earned: Sequence[int] = ()
    times: int = 0
    total_points: int = 0
    status: str | None = None
    is_active: bool | None = None
    avg_interval_days: float | None = None
    play_engagement: float | None = None
    first_ms: int | None = None
    valid_ms: int | None = None
    last_ms: int | None = None
    install_ms: int | None = None
    expires_ms: int | None = None
    completed_ms: int | None = None
    invalid_ms: int | None = None
    stale_since_ms: int | None = None
    archived: int = 0
    archived_points: int = 0
    oldest_archived_ms: int | None = None
    newest_archived_ms: int | None = None
    archived_and_in_arrays: int = 0
    archived_mistyped: int = 0
    offered_at_ms: Sequence[int] | None = None
    offered_until_ms: Sequence[int] | None = None

    @property
    def offers(self) -> Offers:
        return offers.stored(self.offered_at_ms, self.offered_until_ms, self.expires_ms)

    @property
    def pair(self) -> Pair:
        return self.app_id, self.user_id


def read_edges(
    transaction: Transaction, pairs: Sequence[Pair], archive_limit: int
) -> dict[Pair, list[CheckedEdge]]:
    """The edges of each pair that has any: one, unless it is duplicated."""
    items = transaction.value(
        "play/checks/read_edges",
        pairs=pairs,
        archive_limit=archive_limit,
        earliest=EARLIEST,
        latest=LATEST,
    )
    edges: defaultdict[Pair, list[CheckedEdge]] = defaultdict(list)
    for item in items:
        edges[item[0], item[1]].append(CheckedEdge(*item))
    return dict(edges)
