"""`playgraph query`: the questions about Play."""

from datetime import datetime
from typing import Annotated

from playgraph_dagster.cli.app import query
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import AsCsv, AsJson
from playgraph_dagster.cli.reading import (
    LIMIT,
    LOOKBACK_DAYS,
    TIMEOUT_SECONDS,
    AnyGame,
    At,
    Game,
    Limit,
    LookbackDays,
    Timeout,
    User,
    print_answer,
    read_options,
    time_option,
)


@query.command()
def play_graph(
    user: User,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The games that a user played lately, with points, status and engagement."""
    from playgraph_dagster.play import reads

    with open_graph() as graph:
        answer = reads.play_graph(graph, user, read_options(at, lookback_days, limit, timeout))
    print_answer(answer, as_json=as_json, as_csv=as_csv)


@query.command()
def active_games(
    user: User,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """A user's open offers and their days remaining.

    An offer with no known expiry is flagged, and shown only if it was played within the lookback.
    """
    from playgraph_dagster.play import reads

    with open_graph() as graph:
        answer = reads.active_games(graph, user, read_options(at, lookback_days, limit, timeout))
    print_answer(answer, as_json=as_json, as_csv=as_csv)


@query.command()
def as_of(
    user: User,
    at: Annotated[datetime, time_option("The moment asked about. No zone means UTC.")],
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The games that a user had active at a past moment, with the totals of that moment."""
    from playgraph_dagster.play import reads

    with open_graph() as graph:
        answer = reads.as_of(graph, user, read_options(at, limit=limit, timeout=timeout))
    print_answer(answer, as_json=as_json, as_csv=as_csv)


@query.command()
def games(
    game: AnyGame = None,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """The games, with their ids and numbers of players."""
    from playgraph_dagster.play import reads

    with open_graph() as graph:
        answer = reads.games(graph, game, read_options(limit=limit, timeout=timeout))
    print_answer(answer, as_json=as_json, as_csv=as_csv)


@query.command()
def top_players(
    game: Game,
    at: At = None,
    lookback_days: LookbackDays = LOOKBACK_DAYS,
    limit: Limit = LIMIT,
    timeout: Timeout = TIMEOUT_SECONDS,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """A game's recent players, by all the points that they earned in it."""
    from playgraph_dagster.play import reads

    with open_graph() as graph:
        answer = reads.top_players(graph, game, read_options(at, lookback_days, limit, timeout))
    print_answer(answer, as_json=as_json, as_csv=as_csv)
