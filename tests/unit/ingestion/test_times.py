import csv
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from playgraph_dagster.clock import DAY_MS, to_ms
from playgraph_dagster.ingestion.fields import FieldError
from playgraph_dagster.ingestion.times import parse_event_time, parse_expiry, parse_time, parse_zone

MOMENT = datetime(2026, 3, 25, 13, 30, tzinfo=UTC)
MOMENT_MS = 1_774_445_400_000


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-25T13:30:00Z", "2026-03-25t13:30:00z", "2026-03-25 13:30", "20260325T133000Z"),
        *("2026-03-25T19:00:00+05:30", "2026-03-25T14:30:00+01:00[Europe/Paris]"),
        *("2026-03-25 05:30:00.000 -0800", "2026-03-25 13:30:00.000 Z", "2026-03-25 13:30:00+00"),
        *("2026-03-25 13:30:00 UTC", "2026-03-25 13:30:00 +0000 UTC", "2026/3/25 13:30"),
        *("Wed, 25 Mar 2026 05:30:00 -0800", "25-MAR-2026 13:30:00", "March 25, 2026 1:30 PM"),
        *("3/25/2026 1:30:00\u202fPM", "25.03.2026 13:30"),
        *(1_774_445_400, 1_774_445_400.0, "1774445400", MOMENT_MS, f" {MOMENT_MS}"),
        *(Decimal(MOMENT_MS), MOMENT, MOMENT.replace(tzinfo=None), pd.Timestamp(MOMENT)),
        MOMENT.astimezone(ZoneInfo("Australia/Perth")),
        *(MOMENT_MS * 1000 + 999, f"{MOMENT_MS}999999", float(MOMENT_MS * 10**6)),
        *({"seconds": 1_774_445_400}, {"seconds": "1774445400", "nanos": 999_999}),
        *(
            {"_seconds": 1_774_445_400, "_nanoseconds": 0},
            {"epochSecond": 1_774_445_400, "nano": 0},
        ),
        *({"$date": "2026-03-25T13:30:00Z"}, {"$date": {"$numberLong": str(MOMENT_MS)}}),
        *([2026, 3, 25, 13, 30], f"/Date({MOMENT_MS}-0700)/", "25/Mar/2026:14:30:00 +0100"),
        "Wed Mar 25 2026 22:15:00 GMT+0845 (Australian Central Western Standard Time)",
        "Wed Mar 25 2026 14:30:00 GMT+0100 (Mitteleuropäische Normalzeit)",
        *("2026-03-25 06:30:00.000000001 -0700 PDT m=+0.004", "2026-03-25 16:30:00 +0300 +03"),
        *("Wed Mar 25 13:30:00 UTC 2026", "Wed Mar 25 13:30:00 2026", "Mar 25, 2026, 1:30:00 PM"),
        *("Wed Mar 25 19:00:00 GMT+05:30 2026", "2026-03-25T13:30Z[Etc/UTC]"),
        *("2026-03-25 06:30:00.000 America/Los_Angeles", "2026-03-25T14:30[Europe/Paris]"),
    ],
    ids=repr,
)
def test_one_moment_in_many_forms(value):
    assert parse_time(value) == parse_expiry(value) == MOMENT_MS


@pytest.mark.parametrize(
    "value", ["20260303", 20260303, "2026-03-03", date(2026, 3, 3), "3/3/2026"]
)
def test_a_date_is_its_midnight_in_utc(value):
    assert parse_time(value) == to_ms(datetime(2026, 3, 3, tzinfo=UTC))


@pytest.mark.parametrize(
    "value", ["2026-03-25T13:30:00.123999999Z", "2026-03-25 13:30:00.1239 Z", 1774445400.123]
)
def test_fractions_are_cut_to_the_millisecond(value):
    assert parse_time(value) == MOMENT_MS + 123


def test_numbers_are_milliseconds_from_ten_to_the_eleventh():
    assert parse_time(10**11 - 1) == (10**11 - 1) * 1000
    assert parse_time(10**11) == 10**11


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2026", "day-first or month-first"),
        ("1.2.2026 10:00", "day-first or month-first"),
        ("01/02/26", "no four-digit year"),
        ("25,03,2026", "not a time"),
        ("3/25/26", "no four-digit year"),
        *((v, "not a time") for v in ("2026-02-30", "20261301", "yesterday", "1.77E+12", True)),
        *((v, "not a time") for v in ("2026-03-25 13:30 PST", "2026-03-25+02:00", float("inf"))),
    ],
)
def test_a_doubtful_time_is_refused(value, cause):
    with pytest.raises(FieldError, match=cause):
        parse_time(value)


def test_an_event_lies_between_2000_and_a_day_from_now():
    assert parse_event_time("2000-01-01T00:00:00Z", MOMENT_MS) == 946_684_800_000
    assert parse_event_time(MOMENT_MS + DAY_MS, MOMENT_MS) == MOMENT_MS + DAY_MS
    with pytest.raises(FieldError, match="before 2000"):
        parse_event_time("1999-12-31T23:59:59.999Z", MOMENT_MS)
    with pytest.raises(FieldError, match="more than a day ahead"):
        parse_event_time(MOMENT_MS + DAY_MS + 1, MOMENT_MS)


@pytest.mark.parametrize(
    "value",
    [
        *("0001-01-01T00:00:00Z", "0000-00-00 00:00:00", "1999-12-31T23:00:00-08:00", "1/2/1900"),
        *("9999-12-31 23:59:59.999 -0800", "9001-01-01", "+10000-01-01T00:00:00Z", "99991231"),
        *(0, "0", -62135596800, 253402300799, 253402300799999, date.min, date.max, "NULL"),
        *(253402300799999999, 2**63 - 1, 864 * 10**13, {"seconds": -62135596800}),
    ],
)
def test_a_placeholder_expiry_is_absent(value):
    assert parse_expiry(value) is None


def test_the_year_9000_is_still_an_expiry():
    assert parse_expiry("9000-12-31") == to_ms(datetime(9000, 12, 31, tzinfo=UTC))


@pytest.mark.parametrize("value", [30, 46106, MOMENT_MS * 10**9])
def test_an_expiry_in_other_units_is_refused_rather_than_dropped(value):
    with pytest.raises(FieldError, match="not a plausible time"):
        parse_expiry(value)


@pytest.mark.parametrize(("zone", "hour"), [("utc", "12"), ("perth", "04"), ("los_angeles", "20")])
def test_snowflakes_real_exports(shared_data, zone, hour):
    path = shared_data / "snowflake" / f"unload_timestamp_milli_{zone}_test_cases.csv"
    recent, *placeholders = (
        row["DATETIME"] for row in csv.DictReader(path.read_text().split("\n"))
    )
    assert parse_time(recent) == to_ms(datetime.fromisoformat(f"2023-12-31T{hour}:34:56.500Z"))
    assert [parse_expiry(value) for value in placeholders] == [None, None, None]


CHICAGO = ZoneInfo("America/Chicago")


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-25 08:30", "3/25/2026 8:30 AM", [2026, 3, 25, 8, 30]),
        *(MOMENT.replace(hour=8, tzinfo=None), "Wed Mar 25 08:30:00 CDT 2026"),
        *("2026-03-25T13:30:00Z", "25 Mar 2026 13:30 GMT", MOMENT, MOMENT_MS),
    ],
    ids=repr,
)
def test_a_default_zone_is_only_for_a_time_that_names_none(value):
    assert parse_time(value, CHICAGO) == parse_expiry(value, CHICAGO) == MOMENT_MS


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("2025-11-02 01:30", "happens twice in America/Chicago.* -0500 or -0600"),
        ("2026-03-08 02:30", "is skipped in America/Chicago"),
        ("Wed Mar 25 08:30:00 IST 2026", "abbreviation"),
        ("Wed Mar 25 08:30:00 CST 2026", "abbreviation"),
        ("2026-03-25 08:30 Mars/Olympus", "not a zone"),
        ("2026-03-25 01:30 +0000 PM", "not a time"),
        ({"seconds": 1_774_445_400, "millis": 5}, "not a time"),
        ({"seconds": 1_774_445_400, "nanos": 10**9}, "not a time"),
        (20260325133000123, "YYYYMMDDhhmmss"),
    ],
    ids=repr,
)
def test_a_time_with_two_readings_or_none_is_refused(value, cause):
    with pytest.raises(FieldError, match=cause):
        parse_time(value, CHICAGO)


def test_an_abbreviation_of_the_default_zone_settles_the_hour_that_happens_twice():
    first, second = (parse_time(f"2025-11-02 01:30 {name}", CHICAGO) for name in ("CDT", "CST"))
    assert (first, second) == (parse_time("2025-11-02T06:30Z"), parse_time("2025-11-02T07:30Z"))


def test_a_date_starts_when_its_day_does_even_if_midnight_is_skipped():
    assert parse_time("2025-09-07", ZoneInfo("America/Santiago")) == parse_time("2025-09-07T04:00Z")


def test_a_zone_is_a_place_or_an_offset():
    zones = map(parse_zone, ("America/Chicago", "-05:00", "UTC-5"))
    assert {parse_time("2026-03-25 08:30", zone) for zone in zones} == {MOMENT_MS}
    for text in ("EST", "", "America", "../etc/passwd", "/etc/localtime", "+25:00"):
        with pytest.raises(FieldError, match="not a zone"):
            parse_zone(text)
