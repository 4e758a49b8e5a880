"""Ends a statement at its time limit or at Ctrl-C. DuckDB has no limit, and can miss a signal."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import duckdb

from playgraph_dagster.errors import PlayGraphError

Result = TypeVar("Result")


class Stopwatch:
    """It runs only while DuckDB does, so a slow reader of the rows uses up no time."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, limit_seconds: float | None) -> None:
        self._connection, self._limit_seconds = connection, limit_seconds
        self._used_seconds = 0.0

    def run(self, step: Callable[[], Result]) -> Result:
        """The step gets a thread, which leaves this one free to hear a signal."""
        left = None if self._limit_seconds is None else self._limit_seconds - self._used_seconds
        started = time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(step)
            try:
                if not wait([outcome], left).done:
                    raise PlayGraphError(
                        f"The statement took more than {self._limit_seconds:g} s and was stopped. "
                        "Narrow it, or raise --timeout or PLAYGRAPH_SQL_TIMEOUT_SECONDS."
                    )
            finally:
                while not outcome.done():  # One that comes before the statement starts is lost.
                    self._connection.interrupt()
                    wait([outcome], 0.05)
        self._used_seconds += time.monotonic() - started
        return outcome.result()
