"""An edge that has lost events stays red, until they are back or a person accepts the loss."""

import json
from pathlib import Path

import dagster as dg
import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.graph.losses import accepted_since
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.upkeep import repair, scores, sweep
from tests.support import play_model
from tests.support.play_histories import install, milestones, offenders, on_edge
from tests.support.play_model import assert_graph_is, edge_of, query
from tests.support.played import NOW, day
from tests.support.streaming import as_fields

ARRAYS = ("timestamps", "transaction_ids", "points_earned")


def cut(start, end):
    return "SET " + ", ".join(f"r.{a} = r.{a}[..{start}] + r.{a}[{end}..]" for a in ARRAYS)


def unarchive(id):
    return f"MATCH (a:ArchivedMilestone {{user_id: u.user_id, transaction_id: '{id}'}}) DELETE a"


# By user: how many milestones they have, and what happens to those.
LOSSES = {
    "oldest": (3, cut(1, 2)),
    "middle": (3, cut(2, 3)),
    "newest": (3, cut(3, 4)),
    "all-milestones": (3, cut(1, 4)),
    "all-entries": (3, cut(0, 4) + " REMOVE r.install_date"),
    "install": (3, cut(0, 1) + " REMOVE r.install_date"),
    "of-full-arrays": (53, cut(10, 11)),
    "newest-of-full-arrays": (53, cut(48, 50)),
    "archived": (53, unarchive("t1")),
    "only-archived": (51, unarchive("t0")),
}


def lose(graph, losses):
    events = [e for u, (count, _) in losses.items() for e in (install(u), *milestones(count, u))]
    writer.write(graph, events, NOW)
    for user, (_, damage) in losses.items():
        on_edge(graph, damage, user)
    return events


def red_users(graph):
    blocking = [check for check in check_graph(graph, lambda: NOW) if check.blocks]
    return {user for pairs in offenders(blocking).values() for user, _ in pairs}


def repaired(graph, **options):
    return repair.repair(graph, clock=lambda: NOW, **options)


def go_on(graph, users):
    """The upkeep runs, and two new events of the same points come, the newer one first."""
    scores.refresh_scores(graph, lambda: NOW)
    sweep.sweep(graph, NOW)
    later = [[play_model.milestone(f"new{n}", day(-n), 10, u) for u in users] for n in (1, 2)]
    for events in later:
        writer.write(graph, events, NOW)
    return later[0] + later[1]


def test_a_repair_keeps_every_loss_red_and_an_accepted_one_turns_green(graph):
    losses = LOSSES | {"edge": (53, "DELETE r"), "too-high": (3, "SET r.times = 9000")}
    lose(graph, losses)

    assert repaired(graph).users_with_losses == set(losses)
    go_on(graph, losses)
    assert repaired(graph).users_with_losses == red_users(graph) == set(losses)
    holdings = {(user, "g1") for user in losses}
    assert accepted_since(graph, 0, holdings) == set()

    assert repaired(graph, accept_loss=True).counts()["left"] == 0
    assert accepted_since(graph, 0, holdings) == holdings
    assert red_users(graph) == set()
    assert [edge_of(graph, user)["times"] for user in ("middle", "too-high")] == [4, 5]
    assert query(graph, "MATCH ()-[r]->() WHERE r._gap IS NOT NULL RETURN r") == []


def test_an_edge_without_any_event_goes_once_its_loss_is_accepted(graph):
    lose(graph, {"u1": LOSSES["all-entries"]})

    assert repaired(graph, accept_loss=True).counts() == {"found": 1, "left": 0}
    assert query(graph, "MATCH ()-[r:PLAYS]->() RETURN r") == []


def test_the_job_names_the_user_and_takes_accept_loss(graph):
    lose(graph, {"u1": LOSSES["middle"]})
    job = defs.resolve_job_def("repair_job")

    with pytest.raises(dg.Failure, match=r"Events of 'u1' may be lost.*accept_loss"):
        job.execute_in_process({})
    job.execute_in_process({"accept_loss": True})

    assert edge_of(graph)["total_points"] == 20


@pytest.mark.parametrize("repairs_first", [True, False])
@pytest.mark.parametrize("goes_on", [True, False])
def test_loading_the_history_again_mends_it_and_counts_nothing_twice(graph, repairs_first, goes_on):
    losses = LOSSES | ({"edge": (53, "DELETE r")} if repairs_first else {})
    events = lose(graph, losses)
    later = go_on(graph, losses) if goes_on else []
    if repairs_first:
        repaired(graph)
    assert red_users(graph) == set(losses)

    for part in (events[1::2], events[::2]):
        assert writer.write(graph, part, NOW).rejections == []

    assert red_users(graph) == set()
    assert_graph_is(graph, events + later, NOW)
    assert query(graph, "MATCH ()-[r]->() WHERE r._gap IS NOT NULL RETURN r") == []


def test_a_late_event_of_other_points_does_not_pass_for_the_lost_one(graph):
    events = lose(graph, {"u1": LOSSES["middle"]})
    late = [play_model.milestone(f"late{n}", day(-95), n) for n in (7, 50)]

    writer.write(graph, late, NOW)
    assert red_users(graph) == {"u1"}
    writer.write(graph, events, NOW)

    assert_graph_is(graph, events + late, NOW)


@pytest.mark.parametrize("is_reversed_first", [True, False])
def test_a_lost_milestone_that_is_reversed_returns_without_its_points(graph, is_reversed_first):
    events, reversal = [install(), *milestones(3)], [play_model.reverse("t1", day(-1))]
    writer.write(graph, events + reversal * is_reversed_first, NOW)
    on_edge(graph, cut(2, 3))
    writer.write(graph, reversal, NOW)
    assert repaired(graph).users_with_losses == {"u1"}

    writer.write(graph, events, NOW)

    assert_graph_is(graph, events + reversal, NOW)


def test_the_command_names_the_user_and_its_advice_works(graph, cli):
    events = [install(), *milestones(3)]
    writer.write(graph, events, utc_now())
    on_edge(graph, cut(2, 3))
    Path("events.json").write_text(json.dumps(list(map(as_fields, events))))

    for result in (cli("repair", "--yes"), cli("check")):
        assert (result.exit_code, "u1" in result.stdout) == (1, True)
        assert all(text in result.stderr for text in ("`playgraph ingest FILE`", "--accept-loss"))
        assert "by hand" not in result.stderr
    cli("ingest", "events.json")

    assert cli("check").exit_code == 0
    assert_graph_is(graph, events)
