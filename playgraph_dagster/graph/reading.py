"""What every read shares: typed rows, a timeout, and a limit that says when it cut the result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from shlex import quote
from typing import Generic, TypeVar

from neo4j.exceptions import Neo4jError

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph.client import READ_TIMEOUT_SECONDS, Graph, Row
from playgraph_dagster.watchdog import OverdueError

RowType = TypeVar("RowType")

LIMIT = 100
LOOKBACK_DAYS = 90
PRESENT = timedelta(minutes=1)
"""The statements take a moment this close to Neo4j's clock for the present, and never refuse it."""

# What a statement's error says when it cannot answer for `$now`.
_REFUSAL = "Later events bear on this answer."


@dataclass(frozen=True)
class ReadOptions:
    now: datetime = field(default_factory=utc_now)
    """The moment asked about. Events dated later do not count."""
    lookback_days: int = LOOKBACK_DAYS
    limit: int = LIMIT
    timeout_seconds: float = READ_TIMEOUT_SECONDS


@dataclass(frozen=True)
class Answer(Generic[RowType]):
    rows: list[RowType]
    is_cut: bool = False
    """More rows matched than the limit."""
    unknown: str | None = None
    """Says which user, game or retailer the graph does not have, if that is why it is empty."""
    note: str | None = None
    """Anything else that a reader should know, such as why there are no rows."""


def ask(
    graph: Graph,
    name: str,
    row_type: Callable[..., RowType],
    options: ReadOptions,
    /,
    **parameters: object,
) -> Answer[RowType]:
    """Run a statement whose columns are the fields of `row_type`.

    It is given `$now`, `$lookback_days` and a `$limit` one too high, which reveals a cut.
    """
    rows = fetch(
        graph,
        name,
        options,
        now=options.now,
        lookback_days=options.lookback_days,
        limit=options.limit + 1,
        **parameters,
    )
    return Answer([row_type(**row) for row in rows[: options.limit]], len(rows) > options.limit)


def ask_about_user(
    graph: Graph,
    name: str,
    row_type: Callable[..., RowType],
    options: ReadOptions,
    /,
    user_id: str,
    **parameters: object,
) -> Answer[RowType]:
    """Like `ask`, but tells a user with nothing to show from one who does not exist."""
    answer = ask(graph, name, row_type, options, user_id=user_id, **parameters)
    if answer.rows or fetch(graph, "play/reads/find_user", options, user_id=user_id):
        return answer
    return Answer([], unknown=f"No user has the id {user_id!r}.")


def fetch(graph: Graph, name: str, options: ReadOptions, /, **parameters: object) -> list[Row]:
    """A statement's plain rows, from a read transaction with the options' timeout."""
    try:
        return graph.read_with(lambda tx: tx.run(name, **parameters), options.timeout_seconds)
    except OutageError as error:
        code = error.__cause__.code if isinstance(error.__cause__, Neo4jError) else ""
        if isinstance(error, OverdueError) or "TimedOut" in str(code):
            raise PlayGraphError(
                f"The read took more than {options.timeout_seconds:g} s and was stopped. "
                "Narrow it, or raise its timeout."
            ) from error
        if _REFUSAL in str(error.__cause__):
            at = iso(options.now)
            raise PlayGraphError(
                f"The graph holds events later than {at} that bear on this answer, and this read "
                f"cannot leave them out. Run `playgraph records build --at {quote(at)} --out DIR`, "
                "and then `playgraph sql --out DIR QUERY` or `playgraph audience --out DIR`."
            ) from error
        raise
