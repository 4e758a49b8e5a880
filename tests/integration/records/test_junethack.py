"""Real events through the graph and a build, against sums over the CSV in plain Python."""

import csv
import gzip
import math
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import pytest

from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.clock import iso, to_ms
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.play import writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.records.layout import file_stem, open_records
from tests.support.command_line import run_command
from tests.support.records import documents

# In mid-tournament, so that each window holds something and later events must be left out.
AT = datetime(2024, 6, 25, 12, tzinfo=UTC)
DAY = timedelta(days=1)


class Result(NamedTuple):
    time: datetime
    id: str
    user: str
    game: str
    points: int


@pytest.fixture(scope="module")
def all_results(shared_data):
    with gzip.open(shared_data / "junethack_2020_2024.csv.gz", "rt", encoding="utf-8") as file:
        return sorted(
            Result(datetime.fromisoformat(f"{time}Z"), id_, user, game, int(points))
            for id_, user, game, time, points, _ in list(csv.reader(file))[1:]
        )


@pytest.fixture(scope="module")
def results(all_results):
    return [result for result in all_results if result.time <= AT]


@pytest.fixture(scope="module")
def pairs(results):
    grouped = defaultdict(list)
    for result in results:
        grouped[result.user, result.game].append(result)
    return dict(sorted(grouped.items()))


@pytest.fixture(scope="module")
def players(pairs):
    return {game: {u for u, g in pairs if g == game} for game in sorted({g for _, g in pairs})}


@pytest.fixture(scope="module")
def users(pairs):
    return sorted({user for user, _ in pairs})


@pytest.fixture(scope="module")
def files(all_results, database, neo4j_environment):
    events = [
        PlayEvent(r.user, r.game, to_ms(r.time), r.id, r.points, app_name=r.game)
        for r in all_results
    ]
    database.reset_with_schema()
    with (
        isolated(neo4j_environment | {"PLAYGRAPH_STAGING_URL": "junethack-staging"}),
        open_graph() as graph,
    ):
        writer.write(graph, events, AT)
        built = run_command("records", "build", "--out", "junethack", "--at", iso(AT))
    assert built.exit_code == 0, built.stderr
    return documents(open_records("junethack"))


def points(results):
    return sum(result.points for result in results)


def label(game):
    return {"app_id": game, "app_name": game}


@pytest.fixture(scope="module")
def ranks(pairs, players):
    scores = {pair: points(own) for pair, own in pairs.items()}
    return {
        (user, game): 1 + sum(scores[other, game] > score for other in players[game])
        for (user, game), score in scores.items()
    }


def test_records(files, pairs, players, users):
    def record(user, game, own):
        newest = own[-50:]
        gaps = len(newest) - 1
        interval = (newest[-1].time - newest[0].time) / DAY / gaps if gaps else 0
        engagement = 1 / (1 + (AT - own[-1].time) / DAY / (interval + 1)) if gaps else 0
        absent = "platform app_category install_date invalid_at expires_at completed_at"
        return {
            **label(game),
            **dict.fromkeys(absent.split()),
            "user_id": user,
            "times": len(own),
            "total_points": points(own),
            "first": iso(own[0].time),
            "valid_at": iso(own[0].time),
            "last": iso(own[-1].time),
            "avg_interval_days": pytest.approx(interval),
            "play_engagement": pytest.approx(engagement),
            "status": "active",
            "is_active": True,
            "timestamps": [iso(result.time) for result in newest],
            "transaction_ids": [result.id for result in newest],
            "points_earned": [result.points for result in newest],
        }

    everything = files["ALL.json"]
    assert everything == [record(user, game, own) for (user, game), own in pairs.items()]
    for game in players:
        assert files[f"meta/{file_stem(game)}.json"] == [
            r for r in everything if r["app_id"] == game
        ]
    for user in users:
        assert files[f"player/{user}.json"] == [r for r in everything if r["user_id"] == user]


def test_intervals(files, pairs):
    expected = defaultdict(dict)
    for (user, game), own in pairs.items():
        gaps = [
            (after.time - before.time).total_seconds() * 1000 for before, after in pairwise(own)
        ]
        expected[f"ttm/{user}.json"][game] = gaps

    assert {path: file for path, file in files.items() if path.startswith("ttm/")} == expected


def test_activity(files, results, players):
    def counts(some):
        return {"milestones": len(some), "players": len({result.user for result in some})}

    def window(days):
        start = AT - days * DAY
        recent = [result for result in results if result.time > start]
        games = [label(g) | counts([r for r in recent if r.game == g]) for g in players]
        return {"days": days, **counts(recent), "games": games}

    hours = Counter((result.time.weekday(), result.time.hour) for result in results)
    weeks = defaultdict(list)
    for result in results:
        weeks[result.time.date() - result.time.weekday() * DAY].append(result)
    mondays = [min(weeks) + n * 7 * DAY for n in range((AT.date() - min(weeks)).days // 7 + 1)]

    assert files["mvtimes.json"] == {
        "at": iso(AT),
        "windows": [window(days) for days in (7, 30, 180, 365)],
        "weekday_hour": [[hours[weekday, hour] for hour in range(24)] for weekday in range(7)],
        "weekly": [{"week": str(monday)} | counts(weeks[monday]) for monday in mondays],
    }


def test_cooccurrence(files, results, players, users):
    def counts(game):
        own = [result for result in results if result.game == game]
        return {
            "players": len(players[game]),
            "recent_players": len({r.user for r in own if r.time >= AT - 30 * DAY}),
            "last_played": iso(own[-1].time),
        }

    def nearest(game):
        found = []
        for other in players:
            shared = len(players[game] & players[other])
            if other != game and shared >= 3:
                a, b, both = (
                    n / len(users) for n in (len(players[game]), len(players[other]), shared)
                )
                npmi = round(math.log(both / (a * b)) / -math.log(both), 6)
                found.append(label(other) | {"npmi": npmi, "shared_players": shared})
        return sorted(found, key=lambda other: (-other["npmi"], -other["shared_players"]))

    assert files["recommendations/cooccur.json"] == {
        "at": iso(AT),
        "players": len(users),
        "min_support": 3,
        "games": [label(g) | counts(g) | {"nearest": nearest(g)} for g in players],
    }


def test_funnel(files, pairs, players):
    def retention(histories, day):
        eligible = [own for own in histories if (AT - own[0].time).days > day]
        retained = sum(any((r.time - own[0].time).days == day for r in own) for own in eligible)
        rate = round(retained / len(eligible), 6) if eligible else None
        return {"day": day, "eligible": len(eligible), "retained": retained, "rate": rate}

    def stages(histories):
        return {
            **dict.fromkeys(["started", "first_milestone"], len(histories)),
            **dict.fromkeys(["installs", "installs_with_milestone", "completed", "expired"], 0),
            "retention": [retention(histories, day) for day in (1, 7, 30)],
        }

    assert files["ops/funnel.json"] == {
        "at": iso(AT),
        "total": stages(pairs.values()),
        "games": [label(g) | stages([pairs[user, g] for user in players[g]]) for g in players],
    }


def test_standings(files, pairs, players, ranks):
    for game in players:
        assert [
            tuple(line.values()) for line in files[f"standings/{file_stem(game)}.json"]
        ] == sorted(
            (ranks[user, game], user, points(pairs[user, game]), len(pairs[user, game]))
            for user in players[game]
        )


def test_summaries(files, pairs, players, users, ranks):
    def totals(keys):
        some = [result for key in keys for result in pairs[key]]
        sums = {"milestones": len(some), "total_points": points(some)}
        span = {"first": iso(min(some).time), "last": iso(max(some).time)}
        return sums | {"active": len(keys), "completed": 0, "expired": 0} | span

    site = {"at": iso(AT), "players": len(users), "pairs": len(pairs), **totals(pairs)}
    del site["first"], site["last"]
    site["games"] = [
        label(game)
        | {"platform": None, "app_category": None, "players": len(own)}
        | totals([(user, game) for user in own])
        for game, own in players.items()
    ]
    assert files["_summary.json"] == site
    for user in users:
        keys = [key for key in pairs if key[0] == user]
        games = [
            label(key[1])
            | {"times": len(pairs[key]), "total_points": points(pairs[key])}
            | {"status": "active", "rank": ranks[key]}
            for key in keys
        ]
        assert files[f"player/{user}-summary.json"] == {
            "at": iso(AT),
            "user_id": user,
            **totals(keys),
            "games": games,
        }
