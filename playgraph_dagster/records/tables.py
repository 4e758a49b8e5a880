"""The three tables of a snapshot. A change to them is a new `FORMAT`."""

from dataclasses import dataclass

import pyarrow as pa

FORMAT = 1

TIME = pa.timestamp("ms", tz="UTC")
_PAIR = [("user_id", pa.string()), ("app_id", pa.string())]

SCHEMAS = {
    # What else an edge holds follows from these and its milestones, for any moment.
    "edges": pa.schema(
        [
            *_PAIR,
            ("times", pa.int64()),
            ("total_points", pa.int64()),
            ("first", TIME),
            ("install_date", TIME),
            ("expires_at", TIME),
            ("completed_at", TIME),
        ]
    ),
    "milestones": pa.schema(
        [*_PAIR, ("transaction_id", pa.string()), ("timestamp", TIME), ("points", pa.int64())]
    ),
    "games": pa.schema(
        [(name, pa.string()) for name in ("app_id", "app_name", "platform", "app_category")]
    ),
}


@dataclass(frozen=True)
class Tables:
    edges: pa.Table
    milestones: pa.Table
    games: pa.Table
