"""Reads Snowflake tables in bounded pieces, with every value exact and every day a UTC day.

Table names and times are bound. A column cannot be, so its name reaches a statement only from
Snowflake's own description of the table, in quotes.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING, Self

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.sources.warehouse_settings import SILENCE_SECONDS
from playgraph_dagster.watchdog import Result, Watchdog

if TYPE_CHECKING:
    from snowflake.connector import SnowflakeConnection
    from snowflake.connector.cursor import SnowflakeCursor

# A result's download links expire after six hours, which a large day under a rate cap outlasts.
ROWS_PER_QUERY = 100_000

_NARROWEST = timedelta(seconds=1)
_ZONED_TYPES = ("TIMESTAMP_LTZ", "TIMESTAMP_TZ")
_TIME_TYPES = (*_ZONED_TYPES, "TIMESTAMP_NTZ", "TIMESTAMP", "DATE")

Values = dict[str, object]


@dataclass(frozen=True)
class Window:
    """From `start` up to, but not including, `end`. Both are in UTC."""

    start: datetime
    end: datetime

    @classmethod
    def of_day(cls, day: date) -> Self:
        start = datetime.combine(day, time(), UTC)
        return cls(start, start + timedelta(days=1))

    def split(self, parts: int) -> list["Window"]:
        seconds = max(1, math.ceil((self.end - self.start).total_seconds() / parts))
        starts = (self.start + timedelta(seconds=seconds * part) for part in range(parts))
        bounds = [*(start for start in starts if start < self.end), self.end]
        return [Window(start, end) for start, end in pairwise(bounds)]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    scale: int | None = None

    @property
    def is_time(self) -> bool:
        return self.type in _TIME_TYPES

    @property
    def quoted(self) -> str:
        return '"' + self.name.replace('"', '""') + '"'

    @property
    def exact(self) -> str:
        """Beside one null pandas makes floats of integers, which rounds ids above 2^53."""
        as_text = self.type == "VARIANT" or (self.type == "FIXED" and not self.scale)
        return f"CAST({self.quoted} AS VARCHAR)" if as_text else self.quoted

    @property
    def utc_day(self) -> str:
        """Left alone, a TIMESTAMP_TZ gives the date at its own offset."""
        is_zoned = self.type in _ZONED_TYPES
        moment = f"CONVERT_TIMEZONE('UTC', {self.quoted})" if is_zoned else self.quoted
        return f"CAST({moment} AS DATE)"

    def bound(self, moment: datetime) -> object:
        """A time of this column's own kind, so that no conversion depends on a zone."""
        if self.type in _ZONED_TYPES:
            return ("TIMESTAMP_TZ", moment)
        return moment.replace(tzinfo=None)


@dataclass(frozen=True)
class Selection:
    """Some rows of a table."""

    table: str
    condition: str = "TRUE"
    values: Sequence[object] = ()

    @classmethod
    def within(cls, table: str, at: Column, window: Window) -> Self:
        condition = f"{at.quoted} >= ? AND {at.quoted} < ?"
        return cls(table, condition, (at.bound(window.start), at.bound(window.end)))

    @classmethod
    def outside(cls, table: str, at: Column, window: Window) -> Self:
        """Rows without a time are outside every window."""
        condition = f"{at.quoted} IS NULL OR {at.quoted} < ? OR {at.quoted} >= ?"
        return cls(table, condition, (at.bound(window.start), at.bound(window.end)))


def watch_snowflake(silence_seconds: float = SILENCE_SECONDS) -> Watchdog:
    """The connector's own `network_timeout` cannot serve, as it also cancels a slow query."""
    return Watchdog(
        "Snowflake", silence_seconds, "Check the network and PLAYGRAPH_SNOWFLAKE_*, then try again."
    )


class Warehouse:
    def __init__(self, connection: "SnowflakeConnection", watchdog: Watchdog | None = None) -> None:
        """The connection binds with `qmark`, and gives fractions as decimals."""
        self._connection, self._watchdog = connection, watchdog or watch_snowflake()

    def try_out(self, table: str) -> None:
        """Snowflake answers `LIMIT 0` and counts without a virtual warehouse, but not this."""
        with self._select("RANDOM(), *", Selection(table), "LIMIT 1") as cursor:
            self._watched(cursor.fetchall)

    def columns(self, table: str) -> list[Column]:
        from snowflake.connector.constants import FIELD_ID_TO_NAME

        with self._select("*", Selection(table), "LIMIT 0") as cursor:
            return [
                Column(column.name, FIELD_ID_TO_NAME[column.type_code], column.scale)
                for column in cursor.description
            ]

    def count(self, selection: Selection) -> int:
        with self._select("COUNT(*)", selection) as cursor:
            [(count,)] = self._watched(cursor.fetchall)
            return int(count)

    def count_by_day(self, table: str, at: Column, window: Window) -> dict[date, int]:
        selection = Selection.within(table, at, window)
        with self._select(f"{at.utc_day}, COUNT(*)", selection, "GROUP BY 1 ORDER BY 1") as cursor:
            return {day: int(count) for day, count in self._watched(cursor.fetchall)}

    def slices(self, table: str, at: Column, window: Window) -> Iterator[Selection]:
        """The window, oldest first, cut until a piece has few enough rows or spans one second."""
        selection = Selection.within(table, at, window)
        count = self.count(selection)
        if count > ROWS_PER_QUERY and window.end - window.start > _NARROWEST:
            # Twice the even share, so that a busy hour seldom has to be cut again.
            for part in window.split(2 * math.ceil(count / ROWS_PER_QUERY)):
                yield from self.slices(table, at, part)
        elif count:
            yield selection

    def rows(
        self,
        selection: Selection,
        columns: Mapping[str, Column],
        order_by: Sequence[Column] = (),
        limit: int | None = None,
    ) -> Iterator[Values]:
        """Rows under the keys of `columns`, fetched one pandas batch at a time."""
        expressions = ", ".join(
            f"{column.exact} AS _{place}" for place, column in enumerate(columns.values())
        )
        ending = f"ORDER BY {', '.join(c.quoted for c in order_by)}" if order_by else ""
        if limit is not None:
            ending += f" LIMIT {limit:d}"
        with self._select(expressions, selection, ending) as cursor:
            # In nanoseconds, the common "never" of 9999-12-31 would overflow.
            frames = cursor.fetch_pandas_batches(force_microsecond_precision=True)
            while (frame := self._watched(lambda: next(frames, None))) is not None:
                # Python's own datetimes are several times quicker to make, read and keep.
                values = (
                    column.array.to_pydatetime() if column.dtype.kind == "M" else column.tolist()
                    for _, column in frame.items()
                )
                yield from (
                    dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)
                )

    def _watched(self, call: Callable[[], Result]) -> Result:
        return self._watchdog.call(call, self._connection.is_valid)

    @contextmanager
    def _select(
        self, expressions: str, selection: Selection, ending: str = ""
    ) -> Iterator["SnowflakeCursor"]:
        from snowflake.connector import errors

        query = f"SELECT {expressions} FROM IDENTIFIER(?) WHERE {selection.condition} {ending}"
        try:
            with self._connection.cursor() as cursor:
                self._watched(lambda: cursor.execute(query, (selection.table, *selection.values)))
                yield cursor
        except errors.ProgrammingError as error:
            raise PlayGraphError(
                f"Snowflake refused to read {selection.table}. Check the table's name, and the "
                f"database, schema, role and warehouse in PLAYGRAPH_SNOWFLAKE_*. {error}"
            ) from error
        except errors.Error as error:
            raise OutageError(
                f"Snowflake failed while {selection.table} was being read. Run it again. {error}"
            ) from error
