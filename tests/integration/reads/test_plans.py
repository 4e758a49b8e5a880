"""How much of the graph a read touches, and that its shortcuts leave the answer alone."""

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions, fetch
from playgraph_dagster.graph.statements import statement
from playgraph_dagster.insights import reads
from playgraph_dagster.play import writer
from tests.support.bought import purchases, write_as_another_service
from tests.support.played import NOW, day, milestone, milestones

USERS = [f"u{n:03}" for n in range(300)]
PLAYERS = {"hit": USERS[20:], "niche": USERS[25::7]}
SHOPPERS = {"Mall": USERS[:-3], "Kiosk": USERS[::11]}
PARAMETERS = {"now": NOW, "lookback_days": 90, "limit": 4, "after": "", "user_id": USERS[25]}
USER_READS = [
    "play/reads/play_graph",
    "play/reads/active_games",
    "play/reads/as_of",
    "play/reads/find_user",
    "insights/profile",
]
OVERLAP = {"app_ids": ["hit"], "retailer_ids": ["RET_Mall"]}


@pytest.fixture(scope="module", params=["planned while empty", "planned when full"])
def crowd(request, database, neo4j_settings):
    """Written in falling order of id, so that storage order is no help.

    Neo4j keeps a plan for a while after the graph has changed. To a plan made without purchases,
    walking all of them looks free. So each test runs on such plans, and on fresh ones.
    """
    database.reset_with_schema()
    events = [milestone(user, game, -1) for game, users in PLAYERS.items() for user in users]
    items = [
        item
        for store, users in SHOPPERS.items()
        for user in reversed(users)
        for item in purchases(user, user, -1, store=store)
    ]
    with Graph(neo4j_settings) as graph:
        if request.param == "planned while empty":
            plan_afresh(graph)
        write_as_another_service(graph, items[::-1])
        writer.write(graph, events + milestones(USERS[25], "hit", *range(-70, 0)), NOW)
        if request.param == "planned when full":
            plan_afresh(graph)
        yield graph


def plan_afresh(graph):
    """Replace the plans and index statistics that earlier tests left."""
    graph.driver.execute_query("CALL db.prepareForReplanning()")
    questions = {"insights/overlap": OVERLAP}
    for name in [*USER_READS, *questions]:
        list(operators(graph, name, **questions.get(name, {})))


def operators(graph, name, **parameters):
    text = statement(name).replace("CYPHER 5", "CYPHER 5 replan=skip PROFILE", 1)
    pending = [graph.driver.execute_query(text, PARAMETERS | parameters).summary.profile]
    while pending:
        operator = pending.pop()
        pending += operator.get("children", [])
        yield (
            operator["operatorType"].split("@")[0],
            operator["args"].get("Details"),
            operator["rows"],
        )


@pytest.mark.parametrize("name", USER_READS)
def test_a_users_read_enters_the_graph_only_by_that_users_id(crowd, name):
    entries = [
        (kind, details)
        for kind, details, _ in operators(crowd, name)
        if "Scan" in kind or "Seek" in kind
    ]

    assert entries
    for kind, details in entries:
        assert kind.endswith("IndexSeek"), details
        assert "user_id = $user_id" in details


@pytest.mark.parametrize(("game", "store"), [("hit", "Mall"), ("niche", "Mall"), ("hit", "Kiosk")])
def test_overlap_pages_through_everyone_without_listing_a_large_side(crowd, game, store):
    found, is_cut = [], True
    while is_cut:
        options = ReadOptions(NOW, limit=15)
        page = reads.overlap(crowd, game, store, options, after=found[-1] if found else "")
        found, is_cut = found + [row.user_id for row in page.rows], page.is_cut
    steps = operators(crowd, "insights/overlap", app_ids=[game], retailer_ids=[f"RET_{store}"])

    assert found == sorted(set(PLAYERS[game]) & set(SHOPPERS[store]))
    assert max(rows for *_, rows in steps) < 100


@pytest.mark.parametrize("name", USER_READS[:3])
def test_a_users_read_leaves_the_archive_alone_unless_something_is_later(crowd, name):
    def archived(now):
        steps = operators(crowd, name, now=now)
        return sum(
            rows for kind, details, rows in steps if "Seek" in kind and "Archived" in details
        )

    assert (archived(NOW), archived(day(-5))) == (0, 20)


def test_a_read_that_runs_too_long_is_stopped_and_says_so(crowd, monkeypatch):
    endless = "UNWIND range(1, 1000000) AS a UNWIND range(1, a) AS b MATCH (g:Game) RETURN max(b)"
    monkeypatch.setattr("playgraph_dagster.graph.client.statement", lambda name: endless)

    with pytest.raises(PlayGraphError, match=r"more than 0\.1 s"):
        fetch(crowd, "endless", ReadOptions(timeout_seconds=0.1))
