"""Small Play histories at a fixed time, and raw Cypher to look at or damage them."""

from datetime import UTC, datetime, timedelta

from playgraph_dagster.clock import to_ms
from playgraph_dagster.play.events import PlayEvent

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def day(offset):
    return NOW + timedelta(days=offset)


def install(user="u1", game="g1", at=-100, expires=None):
    expires_at_ms = None if expires is None else to_ms(day(expires))
    return PlayEvent(user, game, to_ms(day(at)), expires_at_ms=expires_at_ms)


def milestones(count, user="u1", game="g1", start=0):
    """An hour apart from 90 days ago, of 10 points each."""
    return [
        PlayEvent(user, game, to_ms(day(-90 + n / 24)), f"t{n}", 10)
        for n in range(start, start + count)
    ]


def cypher(graph, query, **parameters):
    result = graph.driver.execute_query(query, parameters, database_=graph.database)
    return [record.data() for record in result.records]


def on_edge(graph, clause, user="u1", game="g1"):
    """Run `clause` with `u`, `r` and `g` bound."""
    match = "MATCH (u:User {user_id: $user})-[r:PLAYS]->(g:Game {app_id: $game}) "
    return cypher(graph, match + clause, user=user, game=game, now=NOW)


def edge_of(graph, user="u1", game="g1"):
    (row,) = on_edge(graph, "RETURN properties(r) AS edge", user, game)
    return row["edge"]


def everything(graph):
    nodes = cypher(graph, "MATCH (n) RETURN elementId(n) AS id, properties(n) AS p")
    edges = cypher(graph, "MATCH ()-[r]->() RETURN elementId(r) AS id, properties(r) AS p")
    return {row["id"]: row["p"] for row in nodes + edges}


def offenders(reports):
    """The (user, game) pairs that each failed check names."""
    return {
        report.name: {(row["user_id"], row["app_id"]) for row in report.offenders}
        for report in reports
        if not report.passed
    }
