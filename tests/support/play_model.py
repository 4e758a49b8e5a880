"""What the Play graph must be for a set of events, worked out without any of the writer's code."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from playgraph_dagster.play.events import Correction, PlayEvent, reversal

NOW = datetime(2026, 6, 1, tzinfo=UTC)
START = datetime(2026, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MS = timedelta(milliseconds=1)


def day(number):
    return START + number * DAY


def ms(moment):
    return None if moment is None else (moment - _EPOCH) // _MS


def milestone(id, at, points=10, user="u1", game="g1", expires=None, **rest):
    return PlayEvent(user, game, ms(at), str(id), points, expires_at_ms=ms(expires), **rest)


def install(at, expires=None, user="u1", game="g1", **rest):
    return PlayEvent(user, game, ms(at), expires_at_ms=ms(expires), **rest)


def reverse(id, at, user="u1", game="g1", reason=None, points=0):
    return reversal(user, game, str(id), ms(at), reason, points)


def expected_at(events, moment):
    """The edges of a graph that has seen the events up to then, and all that settles them today."""
    standing = _standing([event for event in events if not isinstance(event, Correction)])
    seen = [e for e in (*events, *standing.values()) if e.at_ms <= ms(moment)]
    seen = [event for event in seen if not isinstance(event, Correction)]
    for event in (event for event in events if isinstance(event, Correction)):
        note = event.annotation
        is_later = event.transaction_id == "" and (note.by_hand_ms or 0) > ms(moment)
        undone = replace(event, annotation=note._replace(by_hand_ms=None))
        seen.append(undone if is_later else event)
    edges = expected_graph(seen, moment)["edges"]
    return {
        pair: {name: value for name, value in edge.items() if name[0] != "_"}
        for pair, edge in edges.items()
    }


def expected_graph(events, now=None, erased=()):
    """Without `now`, whatever depends on the clock in a run of some minutes is left out."""
    by_pair, by_game, corrections = defaultdict(list), defaultdict(list), defaultdict(list)
    for event in events:
        if isinstance(event, Correction):
            corrections[event.user_id, event.app_id].append(event)
        elif event.user_id not in erased:
            by_pair[event.user_id, event.app_id].append(event)
            by_game[event.app_id].append(event)
    edges, archive = {}, []
    for pair, copies in by_pair.items():
        edges[pair], overflow = _edge(copies, corrections[pair], now or datetime.now(UTC))
        archive += [(*pair, id, at, points) for at, id, points in overflow]
        if now is None:
            del edges[pair]["play_engagement"]
    return {
        "users": sorted({user for user, _ in by_pair}),
        "games": {app_id: _game(copies) for app_id, copies in by_game.items()},
        "edges": edges,
        "archive": sorted(archive),
    }


def stored_graph(graph, with_scores=True):
    """The real graph in the same shape. A stale mark or a leftover lock shows as a difference."""
    games = [row["g"] for row in query(graph, "MATCH (g:Game) RETURN g")]
    edges = query(graph, "MATCH (u)-[r:PLAYS]->(g) RETURN u.user_id, g.app_id, properties(r) AS r")
    stored = {
        "users": sorted(row["id"] for row in query(graph, "MATCH (u:User) RETURN u.user_id AS id")),
        "games": {game["app_id"]: {k: v for k, v in game.items() if k[0] != "_"} for game in games},
        "edges": {(row["u.user_id"], row["g.app_id"]): row["r"] for row in edges},
        "archive": sorted(
            (a["user_id"], a["app_id"], a["transaction_id"], a["timestamp"], a["points"])
            for a in (row["a"] for row in query(graph, "MATCH (a:ArchivedMilestone) RETURN a"))
        ),
    }
    assert len(stored["games"]) == len(games), "a Game is duplicated"
    assert len(stored["edges"]) == len(edges), "a PLAYS edge is duplicated"
    if not with_scores:
        for edge in stored["edges"].values():
            edge.pop("play_engagement", None)
    return stored


def assert_graph_is(graph, events, now=None, erased=()):
    assert stored_graph(graph, with_scores=now is not None) == expected_graph(events, now, erased)


def edge_of(graph, user="u1", game="g1"):
    return stored_graph(graph)["edges"][user, game]


def query(graph, cypher, **parameters):
    records = graph.driver.execute_query(cypher, parameters, database_=graph.database).records
    return [_native(record.data()) for record in records]


def _native(value):
    if isinstance(value, dict):
        return {key: _native(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_native(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value


def _moment(epoch_ms):
    return _EPOCH + epoch_ms * _MS


def _made(correction):
    return correction.annotation.made_ms


def _rank(at_and_text):
    return at_and_text[0], list(memoryview(at_and_text[1].encode("utf-16")[2:]).cast("H"))


def _standing(events):
    """Each milestone as its copies settle it, without the expiry that one of them may give."""
    copies = defaultdict(list)
    for event in events:
        if event.transaction_id != "install":
            copies[event.user_id, event.app_id, event.transaction_id].append(event)
    return {
        key: replace(
            min(own, key=lambda event: (event.at_ms, event.points)),
            completed=any(event.completed for event in own),
            expires_at_ms=None,
        )
        for key, own in copies.items()
    }


def _edge(copies, corrections, now):
    by_hand = [c for c in corrections if c.annotation.made_ms is not None]
    latest = {c.transaction_id: c.annotation.by_hand_ms for c in sorted(by_hand, key=_made)}
    completed_by_hand = [_moment(at_ms) for at_ms in [latest.pop("", None)] if at_ms]
    named = defaultdict(list, {id: [2**63] for id, at_ms in latest.items() if at_ms})
    for correction in corrections:
        named[correction.transaction_id] += [t.points for t in correction.annotation.takebacks]
    milestones, completions = [], []
    for event in _standing(copies).values():
        taken = max(named[event.transaction_id], default=None)
        left = event.points if taken is None else max(0, event.points - taken)
        milestones.append((_moment(event.at_ms), event.transaction_id, left))
        if event.completed and (taken is None or left):
            completions.append(_moment(event.at_ms))
    milestones.sort(key=_rank)
    installs = [_moment(e.at_ms) for e in copies if e.transaction_id == "install"]
    entries = milestones[-50:]
    if installs and len(milestones) < 50:
        entries = sorted([*entries, (min(installs), "install", 0)], key=_rank)
    times = [at for at, _, _ in entries]
    first = min([at for at, _, _ in milestones] + installs)
    expires = max((_moment(e.expires_at_ms) for e in copies if e.expires_at_ms), default=None)
    given = {(e.at_ms, e.expires_at_ms) for e in copies if e.expires_at_ms}
    offers = sorted(
        o for o in given if not any(p != o and p[0] <= o[0] and p[1] >= o[1] for p in given)
    )
    completed = min(completions + completed_by_hand, default=None)
    status = "completed" if completed else "expired" if expires and expires <= now else "active"
    interval = engagement = 0.0
    if len(times) > 1:
        interval = (times[-1] - times[0]) / DAY / (len(times) - 1)
        engagement = 1 / (1 + max(0, (now - times[-1]) / DAY) / (interval + 1))
    edge = {
        "timestamps": times,
        "transaction_ids": [id for _, id, _ in entries],
        "points_earned": [points for _, _, points in entries],
        "times": len(milestones),
        "total_points": sum(points for _, _, points in milestones),
        "first": first,
        "valid_at": first,
        "last": times[-1],
        "install_date": min(installs, default=None),
        "avg_interval_days": pytest.approx(interval, rel=1e-9),
        "play_engagement": pytest.approx(engagement, rel=1e-9),
        "expires_at": expires,
        "_offered_at_ms": [at_ms for at_ms, _ in offers] or None,
        "_offered_until_ms": [until_ms for _, until_ms in offers] or None,
        "completed_at": completed,
        "status": status,
        "is_active": status == "active",
        "invalid_at": None if status == "active" else min(t for t in (completed, expires) if t),
    }
    return {name: value for name, value in edge.items() if value is not None}, milestones[:-50]


def _game(copies):
    game = {"app_id": copies[0].app_id}
    for name in ("app_name", "platform", "app_category"):
        if given := [(e.at_ms, getattr(e, name)) for e in copies if getattr(e, name)]:
            game[name] = max(given, key=_rank)[1]
    return game
