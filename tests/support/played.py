"""Play histories in a line or two, for the tests of reads. Days count from `NOW`."""

from datetime import UTC, datetime, timedelta

from playgraph_dagster.clock import to_ms
from playgraph_dagster.play.events import PlayEvent

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def day(offset):
    return NOW + timedelta(days=offset)


def install(user, game, on, expires=None, **fields):
    expiry = None if expires is None else to_ms(day(expires))
    return PlayEvent(user, game, to_ms(day(on)), expires_at_ms=expiry, **fields)


def milestone(user, game, on, points=10, **fields):
    return PlayEvent(user, game, to_ms(day(on)), f"t{on}", points, **fields)


def milestones(user, game, *days, **fields):
    return [milestone(user, game, on, **fields) for on in days]
