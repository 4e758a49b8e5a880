"""Events as a publisher writes them, and the parser's verdict on them."""

from datetime import UTC, datetime

from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record

NOW = datetime(2026, 6, 1, tzinfo=UTC)
NOON_MS = 1_772_366_400_000

MILESTONE = {
    "eventType": "POINTS_AWARDED",
    "userId": "u1",
    "appId": "com.example.solitaire",
    "transactionId": "t1",
    "points": 50,
    "timestamp": "2026-03-01T12:00:00Z",
}
INSTALL = {
    "eventType": "APP_INSTALL",
    "userId": "u1",
    "appId": "com.example.solitaire",
    "timestamp": "2026-02-27T08:00:00Z",
}


def without(event, *names):
    return {name: value for name, value in event.items() if name not in names}


def parsed(*events, attributes=None, **settings):
    records = [Record(f"m{n}", event, attributes or {}) for n, event in enumerate(events, 1)]
    return parse(records, ParsingSettings(**settings), NOW)
