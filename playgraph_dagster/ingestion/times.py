"""Times as publishers, warehouses and spreadsheets write them, read as epoch milliseconds."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Literal
from zoneinfo import ZoneInfo

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.ingestion.fields import FieldError, native, quote, spells_null

FIRST_YEAR = 2000
LAST_EXPIRY_YEAR = 9000
MILLISECONDS_FROM = 10**11
# Each unit reaches past the year 9999, which publishers write for "never".
MICROSECONDS_FROM = 3 * 10**14
NANOSECONDS_FROM = 3 * 10**17

_EARLIEST_MS = to_ms(datetime(FIRST_YEAR, 1, 1, tzinfo=UTC))
_NEVER_FROM_MS = to_ms(datetime(LAST_EXPIRY_YEAR + 1, 1, 1, tzinfo=UTC))
_NEVER_UNTIL_MS = to_ms(datetime.max.replace(tzinfo=UTC)) + DAY_MS
# The largest 64-bit integer, and JavaScript's largest exact integer and date.
_NEVER_NUMBERS = frozenset(map(str, (2**63 - 1, 2**53 - 1, 864 * 10**13)))
_LONGEST_TIME = 120

# As protobuf, Firestore, Java's Instant, Rust's SystemTime and C's timespec name the two parts.
_SECONDS_AND_NANOS = (
    *(("seconds", "nanos"), ("seconds", "nanoseconds"), ("_seconds", "_nanoseconds")),
    *(("epochSecond", "nano"), ("secs_since_epoch", "nanos_since_epoch"), ("tv_sec", "tv_nsec")),
)
_MONGODB_WRAPPERS = ("$date", "$numberLong")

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
        (?:(?:[t:]|,?\ )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?
           \ ?(?P<half>[ap]m(?![a-z]))?
           \ ?(?P<zone>.*)
        )?""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
# Java's Date, C's ctime and Ruby put the year last: Sun Mar 01 12:00:00 UTC 2026.
_YEAR_LAST = re.compile(r"((?:[A-Za-z]+ ){1,2}\d\d?) (\d\d?:\d\d.*) (\d{4})", re.ASCII)
# The name that Go, Java or JavaScript adds after an offset says nothing more.
_OFFSET = re.compile(
    r"""(?=.)(?:z|utc?|gmt)?
        (?:\ ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?
           (?:\ (?![ap]m\b)[a-z]{1,5}|\ [+-]\d{2,4})?)?
        (?:(?<=.)\[[\w/+-]+\]|\[utc\]|\ \([^()]+\))?
        (?:\ m=[+-][\d.]+)?""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_ABBREVIATION = re.compile("[A-Z]{2,5}")
_DOTNET = re.compile(r"/Date\((-?\d+)(?:[+-]\d{4})?\)/", re.ASCII)
# Finds the year even of a date that no calendar holds, such as MySQL's 0000-00-00.
_YEAR = re.compile(
    r"[+-]?(\d{4,9})[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.](\d{4})\b|(\d{4})[01]\d[0-3]\d$", re.ASCII
)


DateOrder = Literal["day-first", "month-first"]
TimeParser = Callable[[object, tzinfo, DateOrder | None], int | None]


class AmbiguousDateError(FieldError):
    """Only a date order can settle it."""


@dataclass(frozen=True, slots=True)
class TimeContext:
    """What a model's validators need to read a time."""

    now_ms: int
    zone: tzinfo = UTC
    date_order: DateOrder | None = None


def parse_zone(text: str) -> tzinfo:
    """A place such as `Europe/Paris`, `UTC`, or an offset such as `-08:00`."""
    try:
        if written := _OFFSET.fullmatch(text):
            return _offset(written)
        # The database also holds `EST` and `CET`, which seldom mean what their writer thinks.
        if "/" in text:
            return ZoneInfo(text)
    except (ValueError, LookupError, OSError):
        pass
    raise FieldError(f"is not a zone such as America/Chicago, UTC or -06:00: {quote(text)}")


def parse_time(value: object, zone: tzinfo = UTC, order: DateOrder | None = None) -> int:
    """Any time at all. `zone` is for one that names none."""
    return _placed(_read(value, zone, order), zone, value)


def parse_event_time(
    value: object, now_ms: int, zone: tzinfo = UTC, order: DateOrder | None = None
) -> int:
    """The time of something that has happened."""
    at_ms = parse_time(value, zone, order)
    if at_ms < _EARLIEST_MS:
        raise FieldError(f"is before {FIRST_YEAR}: {quote(value)}")
    if at_ms > now_ms + DAY_MS:
        raise FieldError(f"is more than a day ahead: {quote(value)}")
    return at_ms


def parse_expiry(value: object, zone: tzinfo = UTC, order: DateOrder | None = None) -> int | None:
    """None for a publisher's placeholder, such as the year 1 or 9999."""
    if spells_null(value) or (isinstance(value, int | str) and str(value) in _NEVER_NUMBERS):
        return None
    written = _YEAR.match(value.strip()) if isinstance(value, str) else None
    if written and _is_placeholder_year(int(written[1] or written[2] or written[3])):
        return None
    moment = _read(value, zone, order)
    if isinstance(moment, datetime):
        return None if _is_placeholder_year(moment.year) else _placed(moment, zone, value)
    # The year 9999 in epoch seconds is large enough to have been taken for milliseconds.
    if moment <= 0 or any(
        _NEVER_FROM_MS <= ms <= _NEVER_UNTIL_MS for ms in (moment, moment * 1000)
    ):
        return None
    if not _EARLIEST_MS <= moment < _NEVER_FROM_MS:
        # A count of days is a real expiry, which must not vanish.
        raise FieldError(f"is not a plausible time since 1970: {quote(value)}")
    return moment


def _is_placeholder_year(year: int) -> bool:
    return not FIRST_YEAR <= year <= LAST_EXPIRY_YEAR


def _placed(moment: datetime | int, zone: tzinfo, value: object) -> int:
    if isinstance(moment, int):
        return moment
    if moment.tzinfo or zone is UTC:
        return to_ms(moment)
    return to_ms(_in_zone(moment, zone, value))


def _in_zone(wall: datetime, zone: tzinfo, value: object) -> datetime:
    """Midnight is how a date is written, so it is the day's start even where clocks change then."""
    before, after = (wall.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if to_ms(before) == to_ms(after) or wall.time() == time():
        return before
    happens = "happens twice" if to_ms(before) < to_ms(after) else "is skipped"
    raise FieldError(
        f"{happens} in {zone}, as the clocks change: {quote(value)}. "
        f"Add its offset, {before:%z} or {after:%z}"
    )


def _read(value: object, zone: tzinfo, order: DateOrder | None) -> datetime | int:
    """A datetime with the zone it was written in, if any, or epoch milliseconds."""
    value = native(value)
    try:
        if isinstance(value, str):
            return _read_text(value.strip(), zone, order)
        if isinstance(value, datetime):
            # A pandas Timestamp's arithmetic can overflow outside the years 1677 to 2262.
            return datetime.combine(value.date(), value.timetz())
        if isinstance(value, date):
            return datetime.combine(value, time())
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            # By way of its digits, since the float 1772366400.123 is slightly less than that.
            return _read_number(Decimal(str(value)) if isinstance(value, float) else value)
        if isinstance(value, Mapping):
            return _read_object(value, zone, order)
        if isinstance(value, list) and 3 <= len(value) <= 7:
            # Java's LocalDateTime, as Jackson writes it: from the year down to nanoseconds.
            wall: datetime = datetime(*value[:6])  # noqa: DTZ001
            return wall.replace(microsecond=sum(value[6:]) // 1000)
    except FieldError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, NotImplementedError):
        pass
    raise FieldError(f"is not a time such as 2026-03-01T12:00:00Z: {quote(value)}")


def _read_object(
    value: Mapping[str, object], zone: tzinfo, order: DateOrder | None
) -> datetime | int:
    for seconds, nanos in _SECONDS_AND_NANOS:
        if seconds in value and value.keys() <= {seconds, nanos}:
            # By way of text, which is how protobuf's JSON writes them, so 1.5 and true fail.
            whole, part = int(str(value[seconds])), int(str(value.get(nanos) or 0))
            if not 0 <= part < 10**9:
                raise ValueError
            return whole * 1000 + part // 10**6
    inner: object = value
    for wrapper in _MONGODB_WRAPPERS:
        if isinstance(inner, Mapping) and len(inner) == 1:
            inner = inner.get(wrapper)
    if not isinstance(inner, str | int):
        raise ValueError
    return _read(inner, zone, order)


def _read_number(number: int | Decimal) -> datetime | int:
    if not -(10**30) < number < 10**30:
        raise ValueError
    whole = math.floor(number)
    if 10**7 <= whole < 10**8 and whole == number:
        return datetime.fromisoformat(str(whole))
    # As an epoch it would be in the 27th century, and an offer would never expire.
    if 20 in (whole // 10**12, whole // 10**15):
        raise FieldError(f"could be YYYYMMDDhhmmss or an epoch: {number}. Write it in ISO 8601")
    if abs(whole) < MILLISECONDS_FROM:
        return math.floor(number * 1000)
    if abs(whole) < MICROSECONDS_FROM:
        return whole
    return whole // (10**3 if abs(whole) < NANOSECONDS_FROM else 10**6)


def _read_text(text: str, zone: tzinfo, order: DateOrder | None) -> datetime | int:
    if len(text) > _LONGEST_TIME:
        raise ValueError
    if _NUMBER.fullmatch(text):
        return _read_number(Decimal(text))
    if _ISO.fullmatch(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if dotnet := _DOTNET.fullmatch(text):
        return int(dotnet[1])
    spaced = " ".join(text.split())
    if parts := _YEAR_LAST.fullmatch(spaced):
        spaced = parts.expand(r"\1 \3 \2")
    written = _WRITTEN.fullmatch(spaced)
    if written is None:
        raise ValueError
    wall = datetime.combine(_written_date(written, text, order), _written_time(written))
    return _with_written_zone(wall, written["zone"], zone, text) if written["zone"] else wall


def _with_written_zone(wall: datetime, written: str, default: tzinfo, text: str) -> datetime:
    if offset := _OFFSET.fullmatch(written):
        return wall.replace(tzinfo=_offset(offset))
    if "/" in written:
        return _in_zone(wall, parse_zone(written.strip("[]")), text)
    if not _ABBREVIATION.fullmatch(written):
        raise ValueError
    # CST is Chicago, Havana or Shanghai. Only the default zone can say which.
    for fold in (0, 1):
        if (moment := wall.replace(tzinfo=default, fold=fold)).tzname() == written:
            return moment
    raise FieldError(
        f"is not a time with a clear zone, as an abbreviation can mean several: {quote(text)}. "
        "Write an offset, or load a file with --timezone set to the place that uses it"
    )


def _offset(written: re.Match[str]) -> timezone:
    offset = timedelta(hours=int(written["hours"] or 0), minutes=int(written["minutes"] or 0))
    return timezone(-offset if written["sign"] == "-" else offset)


def _written_date(written: re.Match[str], text: str, order: DateOrder | None) -> date:
    first, second, last = map(str.lower, written.group("a", "b", "c"))
    if first.isdigit() and len(first) == 4:
        return date(int(first), _MONTHS.get(second) or int(second), int(last))
    if len(last) != 4:
        raise FieldError(f"has no four-digit year: {quote(text)}. Write it as YYYY-MM-DD")
    if first.isalpha():
        month, day = _MONTHS[first], int(second)
    elif second.isalpha():
        month, day = _MONTHS[second], int(first)
    elif "," in written.string[written.start("a") : written.start("c")]:
        raise ValueError  # Commas go with a month's name. A file's survey takes them for cells.
    else:
        month, day = _month_and_day(int(first), int(second), text, order)
    return date(int(last), month, day)


def _month_and_day(first: int, second: int, text: str, order: DateOrder | None) -> tuple[int, int]:
    if order:
        month, day = (second, first) if order == "day-first" else (first, second)
        if month > 12:
            raise FieldError(f"is not {order}, as --date-order says: {quote(text)}")
        return month, day
    month, day = sorted((first, second))
    if 0 < month < day <= 12:
        raise AmbiguousDateError(
            f"could be day-first or month-first: {quote(text)}. Write it as YYYY-MM-DD"
        )
    return month, day


def _written_time(written: re.Match[str]) -> time:
    hour, minute, second = (int(part or 0) for part in written.group("hour", "minute", "second"))
    if written["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + (12 if written["half"].lower() == "pm" else 0)
    return time(hour, minute, second, int((written["part"] or "").ljust(6, "0")[:6]))
