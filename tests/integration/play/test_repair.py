"""Damage a derived value, see a check fail, follow its cure, and get the model's graph back."""

import json
import re

import pytest

from playgraph_dagster.checks.repairs import REPAIR
from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.upkeep import repair
from tests.support.play_histories import everything, install, milestones, offenders, on_edge
from tests.support.play_model import assert_graph_is, edge_of, query
from tests.support.played import NOW, milestone
from tests.support.racing import race
from tests.support.streaming import as_fields, execute, publish, reported, tick

SHORT, LONG = 3, 53
DERIVED = {
    "times": "9",
    "total_points": "9",
    "first": "$now",
    "valid_at": "$now",
    "last": "$now",
    "avg_interval_days": "9.0",
    "play_engagement": "0.0",
    "status": "'completed'",
    "is_active": "NOT r.is_active",
    "invalid_at": "$now - duration('P400D')",
}
ARRAYS = ("timestamps", "transaction_ids", "points_earned")
DAMAGES = [
    *((LONG, f"SET r.{name} = {wrong}") for name, wrong in DERIVED.items()),
    *((SHORT, f"SET r.{name} = ['text']") for name in DERIVED),
    *((SHORT, f"REMOVE r.{name}") for name in DERIVED.keys() - {"invalid_at"}),
    (SHORT, "SET " + ", ".join(f"r.{a} = r.{a}[2..] + r.{a}[..2]" for a in ARRAYS)),
    (SHORT, "SET " + ", ".join(f"r.{a} = r.{a} + r.{a}[-1]" for a in ARRAYS)),
    (SHORT, "SET " + ", ".join(f"r.{a} = r.{a}[1..]" for a in ARRAYS)),
    (SHORT, "REMOVE r.install_date"),
    (SHORT, "SET r._stale_since = r.last"),
    (LONG, "CREATE (u)-[twin:PLAYS]->(g) SET twin = properties(r)"),
    (
        LONG,
        "CREATE (:ArchivedMilestone {user_id: u.user_id, app_id: 'g1', transaction_id: 't52',"
        " timestamp: r.last, points: 10})",
    ),
]


def history(user, count):
    return [install(user), *milestones(count, user)]


def test_every_derived_value_is_blamed_and_then_repaired(graph):
    events = [e for n, (count, _) in enumerate(DAMAGES) for e in history(f"u{n}", count)]
    writer.write(graph, events, NOW)
    assert set(edge_of(graph, "u0")) - {*DERIVED, *ARRAYS} <= {
        "install_date",
        "expires_at",
        "completed_at",
    }
    for n, (_, damage) in enumerate(DAMAGES):
        on_edge(graph, damage, f"u{n}")
    checks = [check for check in check_graph(graph, lambda: NOW) if not check.passed]
    blamed = {user for pairs in offenders(checks).values() for user, _ in pairs}
    assert [d for n, d in enumerate(DAMAGES) if f"u{n}" not in blamed] == []
    assert all(check.cure.startswith(REPAIR) for check in checks if check.blocks)

    repairs = repair.repair(graph, clock=lambda: NOW)

    assert repairs.left.rows() == []
    assert offenders(check_graph(graph, lambda: NOW)) == {}
    assert_graph_is(graph, events, NOW)


def test_the_command_that_a_check_prints_gives_the_true_total_and_loses_nothing(graph, cli):
    events = [*history("u1", LONG), *milestones(2, game="other")]
    writer.write(graph, events, utc_now())
    on_edge(graph, "SET r.total_points = 9")
    cure, *_, again = re.findall(r"`playgraph (.*?)`", cli("check").stderr)
    damaged = everything(graph)

    assert cli(cure).exit_code == 2, "it asks first"
    assert cli(cure, "--dry-run", "--json").json["play"]["found"] == 1
    assert everything(graph) == damaged
    assert cli(cure, "--yes").exit_code == 0

    assert cli(*again.split()).exit_code == 0
    assert_graph_is(graph, events)


def test_the_job_repairs_only_the_users_that_it_is_given(graph, cli):
    writer.write(graph, history("u1", SHORT) + history("u2", SHORT), utc_now())
    query(graph, "MATCH ()-[r:PLAYS]->() SET r.total_points = 9")

    defs.resolve_job_def("repair_job").execute_in_process({"users": ["u2"]})

    assert [edge_of(graph, user)["total_points"] for user in ("u1", "u2")] == [9, 30]
    assert "No user has the id 'u3'" in cli("repair", "--user", "u3", "--yes").stderr


def test_a_dry_run_of_the_job_says_that_it_repaired_nothing(graph):
    writer.write(graph, history("u1", SHORT), utc_now())
    on_edge(graph, "SET r.total_points = 9")

    result = defs.resolve_job_def("repair_job").execute_in_process({"dry_run": True})

    [output] = [e.step_output_data for e in result.all_events if e.is_successful_output]
    assert output.metadata["note"].value.startswith("Dry run: nothing was written.")
    assert output.metadata["play_left"].value == output.metadata["play_found"].value == 1


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("SET r.first = 'long ago'", "is damaged"),
        ("CREATE (u)-[twin:PLAYS]->(g) SET twin = properties(r)", "more than one PLAYS edge"),
    ],
)
def test_an_event_on_a_damaged_edge_is_set_aside_and_counts_once_after_the_cure(
    graph, queues, instance, cli, damage, cause
):
    events = history("u1", SHORT)
    writer.write(graph, events[:-1], utc_now())
    on_edge(graph, damage)
    publish(queues, events[-1:])

    execute(instance, *tick(instance))

    [report] = reported(instance)
    [letter] = [row.data for row in report["dead_letters"].records]
    assert (report["received"], report["written"]) == (1, 0)
    assert cause in letter["reason"]
    assert "playgraph dlq redrive" in letter["reason"]
    assert [row["id"] for row in cli("dlq", "list", "--json").json] == [letter["message_id"]]

    assert "playgraph dlq redrive" in cli("repair", "--yes").stderr
    assert cli("dlq", "redrive", "--id", letter["message_id"]).exit_code == 0
    execute(instance, *tick(instance))

    assert_graph_is(graph, events)


@pytest.mark.parametrize(
    ("damage", "by_hand"),
    [
        ("SET r.points_earned = [0, 10]", "SET r.points_earned = [0, 10, 10, 10]"),
        ("SET r.transaction_ids = ['install', 't0', 't0', 't2']", None),
        ("SET r.completed_at = 'soon'", None),
    ],
)
def test_damaged_events_are_left_as_they_are_and_the_steps_work(
    graph, cli, tmp_path, damage, by_hand
):
    events, other = history("u1", SHORT), milestones(2, game="other")
    writer.write(graph, events + other, utc_now())
    on_edge(graph, damage)
    before = on_edge(graph, "RETURN properties(r)")

    result = cli("repair", "--yes")

    assert (result.exit_code, "--user and --game" in result.stderr) == (1, True)
    assert "Left: play" in result.stdout
    assert on_edge(graph, "RETURN properties(r)") == before
    if by_hand:
        on_edge(graph, by_hand)
    else:
        (tmp_path / "events.json").write_text(json.dumps(list(map(as_fields, events))))
        cli("reset", "--user", "u1", "--game", "g1", "--yes")
        cli("ingest", "events.json")
    assert cli("repair", "--yes").exit_code == 0
    assert_graph_is(graph, events + other)


def test_duplicate_games_are_merged_as_the_refusal_says(bare_graph, cli):
    events = history("u1", SHORT)
    for part in (events[:2], events[2:]):
        writer.write(bare_graph, part, utc_now())
        query(bare_graph, "MATCH (g:Game {app_id: 'g1'}) SET g.app_id = 'hidden'")
    query(bare_graph, "MATCH (g:Game) SET g.app_id = 'g1'")

    (step,) = re.findall(r"`playgraph (.*?)`", cli("repair", "--yes").stderr)
    cli(*step.split())

    assert cli("repair", "--yes").exit_code == 0
    assert_graph_is(bare_graph, events)


def test_a_repair_waits_for_a_writer_and_keeps_its_event(graph):
    events = history("u1", LONG + 1)
    writer.write(graph, events[:-1], NOW)
    on_edge(graph, "SET r.total_points = 9")

    race(
        graph,
        lambda transaction: writer.append_in(transaction, events[-1:], NOW),
        lambda: repair.repair(graph, clock=lambda: NOW),
    )

    assert_graph_is(graph, events, NOW)


def test_what_a_batch_finds_stays_red_until_it_is_mended(graph, queues, instance, cli):
    def red_after(*events):
        publish(queues, events)
        (request,) = tick(instance)
        checks = execute(instance, request).get_asset_check_evaluations()
        return {check.check_name for check in checks if not check.passed}

    writer.write(graph, history("u1", SHORT), utc_now())
    on_edge(graph, "SET r.total_points = 9")

    assert red_after(milestone("u1", "g1", -1)) == {"counters"}
    assert red_after(milestone("unrelated", "g2", -1)) == {"counters"}
    cli("repair", "--yes")
    assert red_after(milestone("another", "g2", -1)) == set()
    assert query(graph, "MATCH (m:PlayGraphMeta) WHERE m.name CONTAINS 'u1' RETURN m") == []
