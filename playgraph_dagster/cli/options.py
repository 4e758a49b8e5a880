"""The options that several commands share."""

from datetime import datetime
from typing import Annotated, Any

import typer

from playgraph_dagster.clock import from_ms
from playgraph_dagster.ingestion.fields import FieldError, parse_id
from playgraph_dagster.ingestion.times import parse_time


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


def flag(name: str, description: str) -> Any:
    return typer.Option(name, help=description)


def name_option(flag: str, description: str) -> Any:
    """An id or a name, trimmed as the writers trim it."""
    return typer.Option(flag, parser=_name, metavar="TEXT", help=description)


def time_option(description: str) -> Any:
    return typer.Option("--at", parser=_moment, metavar="TIME", help=description)


_GAME = "A game's id, or its name for all its platforms."

User = Annotated[str, name_option("--user", "A user's id.")]
OneGame = Annotated[str, name_option("--game", _GAME)]
AnyGame = Annotated[str | None, name_option("--game", _GAME)]
At = Annotated[
    datetime | None,
    time_option("Answer for this moment, without the events dated later. No zone means UTC."),
]
LookbackDays = Annotated[
    int, typer.Option("--lookback-days", min=0, max=100_000, help="How many days back to look.")
]
Limit = Annotated[int, typer.Option("--limit", min=1, max=10**9, help="The most rows to print.")]
Timeout = Annotated[
    float, typer.Option("--timeout", min=0.001, max=86_400, help="Seconds until it is stopped.")
]
Yes = Annotated[bool, flag("--yes", "Do not ask for confirmation.")]
Out = Annotated[
    str | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="The records' folder or s3://bucket/prefix. Default: PLAYGRAPH_RECORDS_OUT.",
    ),
]
