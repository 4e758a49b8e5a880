"""The data checks of the Play graph, beside a micro-batch and over the whole graph."""

from playgraph_dagster.play.checks.edges import check_edges
from playgraph_dagster.play.checks.findings import (
    ARRAY_CAPS,
    COUNTERS,
    EDGE_CHECKS,
    IDEMPOTENCY,
    NO_DUPLICATES,
    RULES,
    STATUS,
    UP_TO_DATE,
    WELL_FORMED,
)
from playgraph_dagster.play.checks.replay import check_replay
from playgraph_dagster.play.checks.whole_graph import check_graph

__all__ = [
    "ARRAY_CAPS",
    "COUNTERS",
    "EDGE_CHECKS",
    "IDEMPOTENCY",
    "NO_DUPLICATES",
    "RULES",
    "STATUS",
    "UP_TO_DATE",
    "WELL_FORMED",
    "check_edges",
    "check_graph",
    "check_replay",
]
