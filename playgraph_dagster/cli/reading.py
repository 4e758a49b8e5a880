"""The options and the output that every read command shares."""

from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import from_ms, utc_now
from playgraph_dagster.ingestion.fields import FieldError, parse_id
from playgraph_dagster.ingestion.times import parse_time

if TYPE_CHECKING:
    from playgraph_dagster.graph.reading import Answer, ReadOptions


def _name(text: str) -> str:
    try:
        return parse_id(text)
    except FieldError as error:
        raise typer.BadParameter(f"It {error}.") from None


def _moment(text: str) -> datetime:
    try:
        return from_ms(parse_time(text))
    except FieldError as error:
        raise typer.BadParameter(f"It {error}.") from None
    except OverflowError:
        raise typer.BadParameter("It is outside the years 1 to 9999.") from None


def name_option(flag: str, description: str) -> Any:
    """An id or a name, trimmed as the writers trim it."""
    return typer.Option(flag, parser=_name, metavar="TEXT", help=description)


def time_option(description: str) -> Any:
    return typer.Option("--at", parser=_moment, metavar="TIME", help=description)


_GAME = "A game's id, or its name for all its platforms."

User = Annotated[str, name_option("--user", "A user's id.")]
Game = Annotated[str, name_option("--game", _GAME)]
AnyGame = Annotated[str | None, name_option("--game", _GAME)]
At = Annotated[
    datetime | None,
    time_option("Take this as now, for statuses, scores and the lookback. No zone means UTC."),
]
LookbackDays = Annotated[
    int, typer.Option("--lookback-days", min=0, max=100_000, help="How many days back to look.")
]
Limit = Annotated[int, typer.Option("--limit", min=1, max=10**9, help="The most rows to print.")]
Timeout = Annotated[
    float, typer.Option("--timeout", min=0.001, max=86_400, help="Seconds until it is stopped.")
]

# The defaults of graph/reading.py, which `--help` should not have to import the driver for.
LOOKBACK_DAYS = 90
LIMIT = 100
TIMEOUT_SECONDS = 30.0


def read_options(
    at: datetime | None = None,
    lookback_days: int = LOOKBACK_DAYS,
    limit: int = LIMIT,
    timeout: float = TIMEOUT_SECONDS,
) -> "ReadOptions":
    from playgraph_dagster.graph.reading import ReadOptions

    return ReadOptions(at or utc_now(), lookback_days, limit, timeout)


def print_answer(
    answer: "Answer[Any]", *, as_json: bool = False, as_csv: bool = False, title: str = ""
) -> None:
    print_rows([asdict(row) for row in answer.rows], as_json=as_json, as_csv=as_csv, title=title)
    say_what_is_missing(answer)


def say_what_is_missing(answer: "Answer[Any]") -> None:
    if answer.unknown:
        say(answer.unknown, style="yellow")
    if answer.is_cut:
        say("The limit cut this result. Raise --limit for more.", style="yellow")
