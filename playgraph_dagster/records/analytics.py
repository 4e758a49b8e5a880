"""The steps that count over all players and name none: activity, the funnel and related games."""

from itertools import groupby
from operator import itemgetter

from playgraph_dagster.clock import iso_of_ms
from playgraph_dagster.play.recommending.ranking import LIVE_DAYS, MOST_GAMES, Overlap, nearest
from playgraph_dagster.records.documents import Document
from playgraph_dagster.records.history import History

WINDOW_DAYS = (7, 30, 180, 365)

_QUIET = {"milestones": 0, "players": 0}
RETENTION_DAYS = (1, 7, 30)


def activity(history: History) -> Document:
    hours = dict(history.database.tuples("records/activity_hours"))
    return {
        "at": iso_of_ms(history.at_ms),
        "windows": [_window(history, days) for days in WINDOW_DAYS],
        "weekday_hour": [[hours.get(day * 24 + hour, 0) for hour in range(24)] for day in range(7)],
        "weekly": history.database.rows("records/activity_weeks"),
    }


def _window(history: History, days: int) -> Document:
    counts = history.by_game("records/activity_window", days=days)
    games = [history.game_label(n) | counts.get(n, _QUIET) for n in range(len(history.games))]
    return {"days": days, **counts[None], "games": games}


def funnel(history: History) -> Document:
    stages = history.by_game("records/funnel")
    returns = {day: history.by_game("records/retention", day=day) for day in RETENTION_DAYS}

    def counted(game: int | None) -> Document:
        retention = [_retention(day, **returns[day].get(game, {})) for day in RETENTION_DAYS]
        return stages[game] | {"retention": retention}

    return {
        "at": iso_of_ms(history.at_ms),
        "total": counted(None),
        "games": [history.game_label(game) | counted(game) for game in range(len(history.games))],
    }


def _retention(day: int, eligible: int = 0, retained: int = 0) -> Document:
    rate = round(retained / eligible, 6) if eligible else None
    return {"day": day, "eligible": eligible, "retained": retained, "rate": rate}


def cooccurrence(history: History, min_support: int) -> Document:
    players, recent = history.players, history.by_game("records/recent_players", days=LIVE_DAYS)

    def overlap(_: int, other: int, shared: int) -> Overlap:
        game = history.games[other]
        return Overlap(game["app_id"], game["app_name"], players[other], shared)

    rows = history.database.tuples(
        "records/cooccurrence", min_support=min_support, most_games=MOST_GAMES
    )
    related = {
        game: nearest(players[game], players[None], (overlap(*row) for row in own))
        for game, own in groupby(rows, itemgetter(0))
    }
    return {
        "at": iso_of_ms(history.at_ms),
        "players": players[None],
        "min_support": min_support,
        "games": [
            history.game_label(game)
            | {"players": players[game], **recent[game], "nearest": related.get(game, [])}
            for game in range(len(history.games))
        ],
    }
