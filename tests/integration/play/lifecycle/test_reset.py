import io
from functools import partial

import pytest

from playgraph_dagster.errors import OutageError
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.pages import Size, size_of
from playgraph_dagster.play.upkeep import reset
from playgraph_dagster.play.upkeep.sweep import sweep
from tests.support import play_histories
from tests.support.play_histories import install, milestones, offenders, on_edge
from tests.support.play_model import edge_of, query
from tests.support.played import NOW, day
from tests.support.racing import race

WRONG = milestones(60) + milestones(2, game="wrong")


def everything(graph):
    """Less the notes that tell the next build what was given up."""
    held = play_histories.everything(graph).items()
    return {id: found for id, found in held if not found.get("name", "").startswith("loss")}


@pytest.fixture
def without_play(graph):
    """A graph of two users with a purchase, before any Play data."""
    query(
        graph,
        """CREATE (:User {user_id: 'u1', zip: '53703'})-[:PURCHASED {times: 2}]->(:Product),
        (:User {user_id: 'u2'}), (:ArchivedPurchase {user_id: 'u1'}), (:Band)-[:PLAYS]->(:Song)""",
    )
    return everything(graph)


def test_a_users_reset_leaves_the_graph_as_before_the_wrong_load(graph, without_play, cli):
    writer.write(graph, milestones(55, "u2"), NOW)
    query(graph, "CREATE (:PlayGraphMeta {name: 'backfill/installs/2026-01-01'})")
    before = everything(graph)
    writer.write(graph, WRONG, NOW)

    result = cli("reset", "--user", "u1", "--user", "typo", "--yes", "--json")

    assert result.json == {"edges": 2, "archived_milestones": 10}
    assert "'typo' has no Play data" in result.stderr
    assert everything(graph) == before
    assert writer.write(graph, WRONG, NOW).outcomes.written == len(WRONG)


def test_a_full_reset_removes_damaged_data_too(graph, without_play, cli, monkeypatch):
    monkeypatch.setattr(reset, "DELETED_AT_ONCE", 3)
    writer.write(graph, WRONG + milestones(55, "u2") + milestones(51, "u2", "no id"), NOW)
    on_edge(graph, "DELETE r", "u2")
    on_edge(graph, "REMOVE g.app_id", "u2", "no id")
    query(graph, "CREATE (:PlayGraphMeta {name: 'backfill/installs/x'}), (:ArchivedMilestone)")

    result = cli("reset", "--all", "--yes", "--json")

    assert result.json == {"edges": 3, "archived_milestones": 17}
    assert everything(graph) == without_play


def test_a_game_that_other_data_points_at_stays(graph):
    writer.write(graph, [install()], NOW)
    on_edge(graph, "CREATE (u)-[:RATED]->(g)")

    reset.remove_all(graph)

    assert size_of(graph) == Size(users=1, games=1, edges=0, archived_milestones=0)


def test_an_interrupted_reset_is_finished_by_the_next(graph, without_play, monkeypatch):
    monkeypatch.setattr(reset, "DELETED_AT_ONCE", 4)
    writer.write(graph, WRONG, NOW)
    pairs, write_with = reset.pairs_of(graph, ["u1"]), graph.write_with

    def commit_then_fail(work):
        write_with(work)
        raise OutageError

    with monkeypatch.context() as patch:
        patch.setattr(graph, "write_with", commit_then_fail)
        with pytest.raises(OutageError):
            reset.remove_pairs(graph, pairs)
    assert size_of(graph) == Size(users=2, games=2, edges=2, archived_milestones=6)

    reset.remove_pairs(graph, reset.pairs_of(graph, ["u1"]))
    assert everything(graph) == without_play


def test_a_reset_that_waits_for_an_append_leaves_no_archive_behind(graph):
    writer.write(graph, milestones(50), NOW)
    append = partial(writer.append_in, events=milestones(5, start=50), now=NOW)

    race(graph, append, lambda: reset.remove_pairs(graph, [("g1", "u1")]))

    assert size_of(graph) == Size(users=1, games=0, edges=0, archived_milestones=0)


def test_an_event_that_waits_for_a_reset_starts_a_new_edge(graph):
    writer.write(graph, milestones(60) + milestones(1, "u2"), NOW)
    resetting = partial(reset._remove_some, pairs=[("g1", "u1")], note=reset._note_reset)

    race(graph, resetting, lambda: writer.write(graph, milestones(1), NOW))

    assert edge_of(graph)["times"] == 1
    assert offenders(check_graph(graph, lambda: NOW)) == {}


def test_a_sweep_that_waits_for_a_reset_goes_on(graph):
    writer.write(graph, [install(expires=-1), install("u2", expires=-1)], day(-2))
    resetting = partial(reset._remove_some, pairs=[("g1", "u1")], note=reset._note_reset)

    swept = race(graph, resetting, lambda: sweep(graph, NOW))

    assert (swept.expired, swept.damaged) == (1, {})


@pytest.mark.parametrize(
    ("arguments", "typed", "exit_code", "edges"),
    [
        (["--all"], "y\n", 0, 0),
        (["--all"], "\n", 2, 1),
        (["--user", "u1"], "", 2, 1),
        (["--yes"], "", 2, 1),
        (["--yes", "--user", " "], "", 2, 1),
        (["--yes", "--all", "--user", "u1"], "", 2, 1),
    ],
)
def test_nothing_goes_without_a_clear_yes(
    graph, cli, monkeypatch, arguments, typed, exit_code, edges
):
    writer.write(graph, [install()], NOW)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))

    assert cli("reset", *arguments).exit_code == exit_code
    assert size_of(graph).edges == edges
