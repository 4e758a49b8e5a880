from pathlib import Path

from playgraph_dagster.clock import utc_now
from playgraph_dagster.local import demo, players, traffic, trickle
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.sources.messages import Message


def add_user(graph, user_id):
    graph.driver.execute_query("CREATE (:User {user_id: $id})", id=user_id)


def test_made_up_events_are_welcome_only_among_their_own_kind(graph, queues):
    assert not trickle.holds_own_data(graph, queues.main)
    queues.main.send([Message("{}")])
    assert trickle.holds_own_data(graph, queues.main)
    add_user(graph, traffic.FEATURED_USER)
    assert not trickle.holds_own_data(graph, queues.main)
    assert not trickle.has_own_users(graph)
    add_user(graph, "u1")
    assert trickle.holds_own_data(graph, queues.main)
    assert trickle.has_own_users(graph)


def test_the_totals_notice_points_on_the_wrong_edge(graph, cli, tmp_path):
    sent = traffic.generate(7, utc_now(), players=10)
    (tmp_path / "events.jsonl").write_text("\n".join(post.body for post in sent.posts))
    counts = cli("ingest", "events.jsonl", "--json").json

    def wrong_totals():
        found = demo.compare(
            sent, graph, {**counts, "received": len(sent.posts)}, counts["rejected"]
        )
        return [total.name for total in found if not total.is_right]

    assert wrong_totals() == []
    graph.driver.execute_query(
        "MATCH ()-[r:PLAYS]->() WITH collect(r) AS all WITH all[0] AS a, all[1] AS b "
        "SET a.total_points = a.total_points + 1, b.total_points = b.total_points - 1"
    )
    assert wrong_totals() == ["edges with the right count, points and status"]


def test_a_wrong_total_fails_the_demo(graph, cli, monkeypatch):
    monkeypatch.setattr(
        "playgraph_dagster.cli.local.tell", lambda *_: [demo.Total("points", 10, 9)]
    )

    result = cli("demo")

    assert result.exit_code == 1
    assert "wrong: points" in result.stderr


def test_a_restart_sends_nothing_new_until_the_graph_is_emptied(
    graph, queues, wait_days, monkeypatch
):
    stack = LocalStack(Path("home"))
    monkeypatch.setattr(stack, "queues", lambda: queues)
    for name in ("services", "warehouse"):
        stack[name].folder.mkdir(parents=True)

    def start():
        trickle.forget_if_reset(stack, graph)
        wave = trickle.waves(stack)[1]
        trickle.write(stack, graph, wave)
        until = players.invented_at(stack["services"].folder)
        return wave, players.receipts_of(traffic.FEATURED_USER, until)

    first = start()
    wait_days(8)
    assert start() == first

    graph.driver.execute_query("MATCH (u:User) DETACH DELETE u")
    assert start() != first
