"""Time as the graph keeps it: UTC, cut to the millisecond."""

from datetime import UTC, datetime, timedelta

DAY_MS = 86_400_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def utc_now() -> datetime:
    return from_ms(to_ms(datetime.now(UTC)))


def to_ms(moment: datetime) -> int:
    """Epoch milliseconds, without a float's rounding. No zone means UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def from_ms(epoch_ms: int) -> datetime:
    return _EPOCH + epoch_ms * _MILLISECOND


def iso(moment: datetime) -> str:
    return iso_of_ms(to_ms(moment))


def iso_of_ms(epoch_ms: int) -> str:
    return from_ms(epoch_ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")
