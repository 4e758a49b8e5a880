"""The connection to Neo4j. It runs statements from `cypher/` by name, and nothing else."""

import json
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from threading import Event
from typing import Any, Self, TypeVar

import neo4j
from neo4j import READ_ACCESS, WRITE_ACCESS
from neo4j.exceptions import ConfigurationError, DriverError, Neo4jError
from neo4j.time import DateTime
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from playgraph_dagster.clock import from_ms, to_ms
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph import failures
from playgraph_dagster.graph.failures import DataError as DataError
from playgraph_dagster.graph.statements import statement
from playgraph_dagster.settings import Neo4jSettings
from playgraph_dagster.watchdog import Watchdog

Row = dict[str, Any]
Result = TypeVar("Result")

READ_TIMEOUT_SECONDS = 30.0
# Neo4j waits for a lock without limit, so a stuck neighbour would otherwise hang a writer.
WRITE_TIMEOUT_SECONDS = 120.0
# For the statements that may read every node of a label.
SCAN_TIMEOUT_SECONDS = 3600.0
RETRY_SECONDS = 30.0
_CONNECT_SECONDS = 10.0
# A sensor's tick makes the test write, and Dagster ends a tick after a minute.
_PROBE_SECONDS = 30.0
# Neo4j looks for transactions past their timeout every two seconds.
_GRACE_SECONDS = 3.0
_RETRIES_AFTER_DELETION = 3
# Deadlocks between writers clear at once.
_BACK_OFF = wait_exponential(multiplier=0.1, max=2) + wait_random(0, 0.05)

_PLAIN = frozenset({str, int, float, bool, type(None)})


class Transaction:
    def __init__(self, transaction: neo4j.Transaction, is_abandoned: Event) -> None:
        self._transaction, self._is_abandoned = transaction, is_abandoned
        self._noted: dict[str, list[object]] = {}

    def note(self, kind: str, keys: Iterable[object]) -> None:
        """Say what this transaction changes. It commits as one entry of `graph.changes`."""
        if keys := list(keys):
            self._noted.setdefault(kind, []).extend(keys)

    def commit(self) -> None:
        if self._noted:
            self.run("changes/note", keys=json.dumps(self._noted, separators=(",", ":")))
        self._still_wanted().commit()

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        """Times go in and come out as Python datetimes in UTC."""
        result = self._start(name, parameters)
        columns = result.keys()
        return [dict(zip(columns, map(_to_python, row), strict=True)) for row in result]

    def value(self, name: str, /, **parameters: object) -> Any:
        """The one value of a statement's one row, unconverted: for bulk results without times."""
        return self._start(name, parameters).single(strict=True)[0]

    def _start(self, name: str, parameters: dict[str, object]) -> neo4j.Result:
        return self._still_wanted().run(
            statement(name), {key: _to_graph(value) for key, value in parameters.items()}
        )

    def _still_wanted(self) -> neo4j.Transaction:
        """Roll back if the caller was interrupted or gave up, since this thread goes on."""
        if self._is_abandoned.is_set():
            raise _RollBackError
        return self._transaction


class Graph:
    def __init__(self, settings: Neo4jSettings, retry_seconds: float = RETRY_SECONDS) -> None:
        if settings.uri is None:
            raise PlayGraphError(
                "No graph is configured. Set NEO4J_URI, or start one with `playgraph local up`."
            )
        self.database, self._uri = settings.database, settings.uri
        self._may_use_home_database = "database" not in settings.model_fields_set
        self._retry_seconds = retry_seconds
        self._watchdog = Watchdog(
            "Neo4j", settings.silence_seconds, "Check that it is running, and NEO4J_URI."
        )
        try:
            self.driver = neo4j.GraphDatabase.driver(
                settings.uri,
                auth=(settings.username, settings.password.get_secret_value()),
                connection_timeout=_CONNECT_SECONDS,
                # Just after the watchdog, so that the threads it leaves in a handshake end.
                connection_acquisition_timeout=settings.silence_seconds + _CONNECT_SECONDS,
                # On a young graph these only say that a property is not in use yet.
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ConfigurationError, ValueError):
            raise PlayGraphError(
                "NEO4J_URI is not a Neo4j address such as neo4j+s://host:7687. "
                "The account goes in NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None

    @property
    def name(self) -> str:
        """For messages. The driver takes no address with a password in it."""
        return f"{self.database} at {self._uri}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._watchdog.close(self.driver.close)

    def verify_connection(self, timeout_seconds: float = math.inf) -> None:
        """Fail at once if Neo4j is away, where a statement would retry for half a minute."""
        limit = max(timeout_seconds, _GRACE_SECONDS)
        self._ask(lambda: self._watchdog.call(partial(self._begin, READ_ACCESS), None, limit), 0)

    def read(self, name: str, /, **parameters: object) -> list[Row]:
        return self.read_with(lambda transaction: transaction.run(name, **parameters))

    def scan(self, name: str, /, **parameters: object) -> list[Row]:
        """A read that may take long."""
        return self.read_with(lambda tx: tx.run(name, **parameters), SCAN_TIMEOUT_SECONDS)

    def write(self, name: str, /, **parameters: object) -> list[Row]:
        return self.write_with(lambda transaction: transaction.run(name, **parameters))

    def read_with(
        self, work: Callable[[Transaction], Result], timeout_seconds: float = READ_TIMEOUT_SECONDS
    ) -> Result:
        return self._transact(work, READ_ACCESS, timeout_seconds)

    def write_with(
        self, work: Callable[[Transaction], Result], timeout_seconds: float = WRITE_TIMEOUT_SECONDS
    ) -> Result:
        """One transaction. After a deadlock or a lost connection `work` runs again."""
        for _ in range(_RETRIES_AFTER_DELETION):
            try:
                return self._transact(work, WRITE_ACCESS, timeout_seconds)
            except PlayGraphError as error:
                if not failures.raced_a_deletion(error.__cause__):
                    raise
        return self._transact(work, WRITE_ACCESS, timeout_seconds)

    def write_briefly(self, name: str, /, **parameters: object) -> list[Row]:
        """One repeatable statement that commits by itself, so no lock waits on the network."""
        query = neo4j.Query(statement(name), timeout=WRITE_TIMEOUT_SECONDS)

        def run() -> list[Row]:
            with self._session(WRITE_ACCESS) as session:
                return session.run(query, parameters).data()

        ping, limit = partial(self._answers, WRITE_ACCESS), WRITE_TIMEOUT_SECONDS + _GRACE_SECONDS
        return self._ask(lambda: self._watchdog.call(run, ping, limit), self._retry_seconds)

    def rehearse(self, work: Callable[[Transaction], Result]) -> Result:
        """Like `write_with`, but rolled back."""
        results: list[Result] = []

        def work_then_roll_back(transaction: Transaction) -> None:
            results.append(work(transaction))
            raise _RollBackError

        with suppress(_RollBackError):
            self.write_with(work_then_roll_back)
        return results[-1]

    def probe(self) -> None:
        """Commit a test write, which tells an outage from a bad record."""
        try:
            self.write_with(lambda tx: tx.run("schema/probe"), _PROBE_SECONDS)
        except DataError as error:
            raise OutageError(str(error)) from error

    def _transact(
        self, work: Callable[[Transaction], Result], mode: str, timeout_seconds: float
    ) -> Result:
        """The timeout covers all attempts together."""
        deadline, is_abandoned = time.monotonic() + timeout_seconds, Event()

        def run() -> Result:
            with (
                self._session(mode) as session,
                session.begin_transaction(timeout=timeout_seconds) as transaction,
            ):
                result = work(ours := Transaction(transaction, is_abandoned))
                ours.commit()
                return result

        def attempt() -> Result:
            limit = max(deadline - time.monotonic(), 0) + _GRACE_SECONDS
            return self._watchdog.call(run, partial(self._answers, mode), limit)

        try:
            return self._ask(attempt, self._retry_seconds, deadline)
        finally:
            is_abandoned.set()

    def _ask(
        self, attempt: Callable[[], Result], retry_seconds: float, deadline: float = math.inf
    ) -> Result:
        """The driver's own retries would ignore the deadline, and sleep through a recovery."""

        def is_time_up(state: RetryCallState) -> bool:
            nonlocal deadline
            # From the first failure: a long wait for a lock may end in a deadlock.
            deadline = min(deadline, time.monotonic() + retry_seconds)
            is_away = state.outcome and isinstance(state.outcome.exception(), DriverError)
            is_still_away = is_away and self._watchdog.has_just_given_up
            return is_still_away or time.monotonic() >= deadline

        retrying = Retrying(
            retry=retry_if_exception(failures.is_transient),
            stop=is_time_up,
            wait=_BACK_OFF,
            reraise=True,
        )
        try:
            try:
                return retrying(attempt)
            except Neo4jError as error:
                if not (self._may_use_home_database and failures.is_unknown_database(error)):
                    raise
                self.database = self._watchdog.call(self._home_database)
                self._may_use_home_database = False
                return retrying(attempt)
        except Neo4jError as error:
            raise failures.explained(error, self.database) from error
        except DriverError as error:
            raise self._watchdog.give_up(cause=str(error)) from error

    def _home_database(self) -> str:
        with self.driver.session() as session:
            return session.run(statement("schema/ping")).consume().database or self.database

    def _begin(self, mode: str) -> None:
        with self.driver.session(database=self.database, default_access_mode=mode) as session:
            session.begin_transaction().close()

    def _answers(self, mode: str) -> bool:
        """In a cluster, the mode leads a writer's ping to the leader. A refusal is an answer."""
        with suppress(Neo4jError):
            self._begin(mode)
        return True

    def _session(self, mode: str) -> neo4j.Session:
        # The shared bookmarks let a read on a cluster see this process's earlier writes.
        return self.driver.session(
            database=self.database,
            default_access_mode=mode,
            fetch_size=-1,
            bookmark_manager=self.driver.execute_query_bookmark_manager,
        )


class _RollBackError(Exception):
    pass


def _to_graph(value: object) -> object:
    # One instant under two zone spellings compares unequal in Neo4j, so only offset Z goes in.
    return from_ms(to_ms(value)) if isinstance(value, datetime) else value


def _to_python(value: object) -> object:
    if type(value) in _PLAIN:  # Most are, and asking whether one is a DateTime is slow.
        return value
    if isinstance(value, DateTime):
        return from_ms(to_ms(value.to_native()))
    if isinstance(value, list):
        return [_to_python(item) for item in value]
    if isinstance(value, dict):
        return {key: _to_python(item) for key, item in value.items()}
    return value
