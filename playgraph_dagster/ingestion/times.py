"""Times as publishers, warehouses and spreadsheets write them, read as epoch milliseconds."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.ingestion.fields import FieldError, native, quote, spells_null

FIRST_YEAR = 2000
LAST_EXPIRY_YEAR = 9000
MILLISECONDS_FROM = 10**11

_EARLIEST_MS = to_ms(datetime(FIRST_YEAR, 1, 1, tzinfo=UTC))
_NEVER_FROM_MS = to_ms(datetime(LAST_EXPIRY_YEAR + 1, 1, 1, tzinfo=UTC))
_NEVER_UNTIL_MS = to_ms(datetime.max.replace(tzinfo=UTC)) + DAY_MS
_LONGEST_TIME = 80

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)
}

# `fromisoformat` is the fast path, but takes any character for the T, a zone's sign among them.
_ISO = re.compile(r"\d{4}(?:-\d\d-\d\d|\d{4}|-?W\d\d-?\d)(?:[T ]\d\d(?![.,])\S*)?", re.ASCII)
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?", re.ASCII)
_WRITTEN = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
        (?P<a>\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/.,\ ]+
        (?P<b>\d{1,2}|[a-z]+)(?:st|nd|rd|th)?[-/.,\ ]+
        (?P<c>\d{1,4})
        (?:(?:t|,?\ )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?
           \ ?(?P<half>am|pm)?
           \ ?(?:z|utc|gmt)?
           (?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?:\ utc|\[[\w/+-]+\])?)?
           (?:\[utc\])?
        )?""",
    re.VERBOSE | re.ASCII,
)
# Finds the year even of a date that no calendar holds, such as MySQL's 0000-00-00.
_YEAR = re.compile(
    r"[+-]?(\d{4,9})[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.](\d{4})\b|(\d{4})[01]\d[0-3]\d$", re.ASCII
)


def parse_time(value: object) -> int:
    """Any time at all. No zone means UTC."""
    moment = _read(value)
    return to_ms(moment) if isinstance(moment, datetime) else moment


def parse_event_time(value: object, now_ms: int) -> int:
    """The time of something that has happened."""
    at_ms = parse_time(value)
    if at_ms < _EARLIEST_MS:
        raise FieldError(f"is before {FIRST_YEAR}: {quote(value)}")
    if at_ms > now_ms + DAY_MS:
        raise FieldError(f"is more than a day ahead: {quote(value)}")
    return at_ms


def parse_expiry(value: object) -> int | None:
    """None for a publisher's placeholder, such as the year 1 or 9999."""
    if spells_null(value):
        return None
    written = _YEAR.match(value.strip()) if isinstance(value, str) else None
    if written and _is_placeholder_year(int(written[1] or written[2] or written[3])):
        return None
    moment = _read(value)
    if isinstance(moment, datetime):
        return None if _is_placeholder_year(moment.year) else to_ms(moment)
    # The year 9999 in epoch seconds is large enough to have been taken for milliseconds.
    if moment <= 0 or any(
        _NEVER_FROM_MS <= ms <= _NEVER_UNTIL_MS for ms in (moment, moment * 1000)
    ):
        return None
    if not _EARLIEST_MS <= moment < _NEVER_FROM_MS:
        # A count of days or of microseconds is a real expiry, which must not vanish.
        raise FieldError(f"is not a plausible time in seconds or milliseconds: {quote(value)}")
    return moment


def _is_placeholder_year(year: int) -> bool:
    return not FIRST_YEAR <= year <= LAST_EXPIRY_YEAR


def _read(value: object) -> datetime | int:
    """A datetime in the zone it was written in, or epoch milliseconds."""
    value = native(value)
    try:
        if isinstance(value, str):
            return _read_text(value.strip())
        if isinstance(value, datetime):
            # A pandas Timestamp's arithmetic can overflow outside the years 1677 to 2262.
            return datetime.combine(value.date(), value.timetz())
        if isinstance(value, date):
            return datetime.combine(value, time())
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            # By way of its digits, since the float 1772366400.123 is slightly less than that.
            return _read_number(Decimal(str(value)) if isinstance(value, float) else value)
    except FieldError:
        raise
    except (ValueError, LookupError, ArithmeticError, NotImplementedError):
        pass
    raise FieldError(f"is not a time such as 2026-03-01T12:00:00Z: {quote(value)}")


def _read_number(number: int | Decimal) -> datetime | int:
    if not -(10**30) < number < 10**30:
        raise ValueError
    whole = math.floor(number)
    if 10**7 <= whole < 10**8 and whole == number:
        return datetime.fromisoformat(str(whole))
    # As epoch milliseconds it would be in the 27th century, and an offer would never expire.
    if whole // 10**12 == 20:
        raise FieldError(
            f"could be YYYYMMDDhhmmss or epoch milliseconds: {number}. Write it in ISO 8601"
        )
    is_seconds = -MILLISECONDS_FROM < number < MILLISECONDS_FROM
    return math.floor(number * 1000 if is_seconds else number)


def _read_text(text: str) -> datetime | int:
    if len(text) > _LONGEST_TIME:
        raise ValueError
    if _NUMBER.fullmatch(text):
        return _read_number(Decimal(text))
    if _ISO.fullmatch(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    written = _WRITTEN.fullmatch(" ".join(text.lower().split()))
    if written is None:
        raise ValueError
    return datetime.combine(_written_date(written, text), _written_time(written))


def _written_date(written: re.Match[str], text: str) -> date:
    first, second, last = written.group("a", "b", "c")
    if first.isdigit() and len(first) == 4:
        return date(int(first), _MONTHS.get(second) or int(second), int(last))
    if first.isalpha():
        month, day = _MONTHS[first], int(second)
    elif second.isalpha():
        month, day = _MONTHS[second], int(first)
    else:
        month, day = sorted((int(first), int(second)))
        if month != day and day <= 12:
            raise FieldError(
                f"could be day-first or month-first: {quote(text)}. Write it as YYYY-MM-DD"
            )
    if len(last) != 4:
        raise FieldError(f"has no four-digit year: {quote(text)}. Write it as YYYY-MM-DD")
    return date(int(last), month, day)


def _written_time(written: re.Match[str]) -> time:
    hour, minute, second, zone_hours, zone_minutes = (
        int(digits or 0) for digits in written.group("hour", "minute", "second", "hours", "minutes")
    )
    if written["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if written["half"] == "pm" else 0)
    offset = timedelta(hours=zone_hours, minutes=zone_minutes)
    zone = timezone(-offset if written["sign"] == "-" else offset)
    return time(hour, minute, second, int((written["part"] or "").ljust(6, "0")[:6]), zone)
