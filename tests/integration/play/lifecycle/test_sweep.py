from functools import partial

import pytest

from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.graph.laps import Budget
from playgraph_dagster.graph.statements import statement
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.replay import check_replay
from playgraph_dagster.play.upkeep import scores
from playgraph_dagster.play.upkeep import sweep as sweep_module
from playgraph_dagster.play.upkeep.scores import refresh_scores
from playgraph_dagster.play.upkeep.sweep import Swept, sweep
from tests.support.play_histories import everything, install, milestones, on_edge
from tests.support.play_model import edge_of, query
from tests.support.played import NOW, day
from tests.support.racing import race

BEFORE = day(-80)


def window(graph, user="u1"):
    edge = edge_of(graph, user)
    return edge["status"], edge["is_active"], edge.get("invalid_at")


def test_an_offer_swept_months_late_ends_when_it_expired(graph):
    offers = {"lapsed": -70, "on the dot": 0, "open": 1, "no expiry": None}
    writer.write(graph, [install(user, expires=on) for user, on in offers.items()], BEFORE)

    assert sweep(graph, NOW) == Swept(expired=2)

    assert {user: window(graph, user) for user in offers} == {
        "lapsed": ("expired", False, day(-70)),
        "on the dot": ("expired", False, NOW),
        "open": ("active", True, None),
        "no expiry": ("active", True, None),
    }
    swept = everything(graph)
    assert sweep(graph, day(0.5)) == Swept()
    assert everything(graph) == swept


def test_only_a_later_expiry_reopens_a_swept_offer(graph):
    writer.write(graph, [install(expires=-70)], BEFORE)
    sweep(graph, NOW)

    writer.write(graph, [install(at=-1)], NOW)
    assert window(graph) == ("expired", False, day(-70))
    writer.write(graph, [install(at=-1, expires=29)], NOW)
    assert window(graph) == ("active", True, None)


def test_a_crash_between_the_phases_is_healed(graph):
    writer.write(graph, milestones(3, "whole"), NOW)
    writer.append(graph, milestones(3), day(-1))

    assert sweep(graph, NOW) == Swept(healed=1)
    assert edge_of(graph) == edge_of(graph, "whole")


def test_damaged_edges_are_reported_once_and_hold_up_no_other(graph, monkeypatch):
    monkeypatch.setattr(sweep_module, "BATCH_SIZE", 2)
    writer.write(graph, [install(f"u{n}", expires=n - 70) for n in range(7)], BEFORE)
    for user in ("u0", "u1", "u4"):
        on_edge(graph, "SET r.timestamps = ['a', 'b'], r._stale_since = $now", user)

    swept = sweep(graph, NOW)

    assert (swept.expired, swept.healed) == (4, 0)
    assert [row["user_id"] for row in swept.damaged.values()] == ["u0", "u1", "u4"]
    refreshed = refresh_scores(graph, lambda: NOW)
    assert (refreshed.refreshed, refreshed.damaged) == (4, swept.damaged)


def test_a_sweep_ends_although_the_stream_keeps_marking_edges(graph, monkeypatch):
    writer.append(graph, milestones(1), day(-1))
    recompute, arrivals = sweep_module.recompute_edges, iter(range(5))

    def recompute_beside_the_stream(*arguments):
        writer.append(graph, milestones(1, f"new{next(arrivals)}"), NOW)
        return recompute(*arguments)

    monkeypatch.setattr(sweep_module, "recompute_edges", recompute_beside_the_stream)

    assert sweep(graph, NOW) == Swept(healed=1)


def test_a_reinstall_that_commits_under_a_waiting_sweep_stays_active(graph):
    writer.write(graph, [install(expires=-70)], BEFORE)
    reinstall = partial(writer.append_in, events=[install(at=-1, expires=29)], now=NOW)

    assert race(graph, reinstall, lambda: sweep(graph, NOW)).expired == 0

    assert window(graph) == ("active", True, None)


def test_a_reinstall_that_waits_for_a_sweep_reopens_the_offer(graph):
    edge_ids = writer.write(graph, [install(expires=-70)], BEFORE).stale_ids
    sweeping = partial(writer.recompute_in, edge_ids=edge_ids, now=NOW)

    race(graph, sweeping, lambda: writer.write(graph, [install(at=-1, expires=29)], NOW))

    assert window(graph) == ("active", True, None)


def test_a_refresh_waits_for_a_writer_without_a_deadlock(graph, caplog):
    writer.write(graph, milestones(1) + milestones(1, "u2"), NOW)

    def append(user):
        return partial(writer.append_in, events=milestones(2, user), now=NOW)

    race(graph, append("u2"), lambda: refresh_scores(graph, lambda: NOW), then=append("u1"))

    assert "Deadlock" not in caplog.text
    assert edge_of(graph) == edge_of(graph, "u2")


def test_a_refresh_ages_the_score_and_changes_nothing_else(graph):
    writer.write(graph, milestones(25), day(-89))
    before = edge_of(graph)

    assert refresh_scores(graph, lambda: NOW).refreshed == 1

    assert before["play_engagement"] == 1
    aged = pytest.approx(1 / (1 + 89 / (1 / 24 + 1)))
    assert edge_of(graph) == before | {"play_engagement": aged}


def test_no_plan_of_a_sweep_or_a_batch_check_scans_all_nodes_or_edges(graph, monkeypatch):
    writer.write(graph, [install(f"u{n}", expires=-70) for n in range(50)], BEFORE)
    writer.append(graph, milestones(1, "stale"), NOW)
    started, start = {}, Transaction._start

    def record(transaction, name, parameters):
        started[name] = parameters
        return start(transaction, name, parameters)

    monkeypatch.setattr(Transaction, "_start", record)
    sweep(graph, NOW)
    refresh_scores(graph, lambda: NOW)
    check_replay(graph, milestones(1, "stale"), NOW)
    statements = {name: value for name, value in started.items() if name.startswith("play/")}
    assert {"play/lifecycle/lapsed", "play/lifecycle/stale", "play/recompute"} < statements.keys()

    assert scans(graph, statements) == []
    query(graph, "MATCH (n) DETACH DELETE n")
    assert scans(graph, statements) == []


def scans(graph, statements):
    def steps(plan):
        yield plan["operatorType"], plan["args"].get("Details", "")
        for child in plan.get("children", ()):
            yield from steps(child)

    found = []
    for name, parameters in statements.items():
        text = statement(name).replace("CYPHER 5", "CYPHER 5 replan=force EXPLAIN")
        plan = graph.driver.execute_query(text, parameters, database_=graph.database).summary.plan
        found += [
            (name, operator)
            for operator, details in steps(plan)
            # That index holds the stale edges alone.
            if "Scan" in operator and "PLAYS(_stale_since)" not in details
        ]
    return found


def test_the_command_counts_and_exits_with_1_over_a_damaged_edge(graph, cli):
    writer.write(graph, [install(expires=-70), install("u2", expires=-70)], BEFORE)
    on_edge(graph, "SET r.timestamps = ['a', 'b']", "u2")

    result = cli("sweep", "--refresh-scores", "--json")

    assert result.exit_code == 1
    (damaged,) = result.json["damaged_edges"]
    assert (damaged["user_id"], damaged["app_id"]) == ("u2", "g1")
    assert result.json.items() >= {"expired": 1, "refreshed": 1, "damaged": 1}.items()
    on_edge(graph, "DELETE r", "u2")
    assert cli("sweep").exit_code == 0


def test_the_command_refreshes_every_user_whatever_a_scheduled_run_may_do(graph, cli, monkeypatch):
    writer.write(graph, [install(f"u{number}") for number in range(3)], BEFORE)
    monkeypatch.setattr(scores, "BUDGET", Budget(nodes=1, seconds=60))
    monkeypatch.setattr(scores, "_USERS_PER_PAGE", 1)
    assert refresh_scores(graph).refreshed == 1

    assert cli("sweep", "--refresh-scores", "--json").json["refreshed"] == 3
