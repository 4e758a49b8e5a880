"""No build loses the backup, and no damage to it or to the journal is believed."""

import os
from pathlib import Path

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play import writer
from playgraph_dagster.play.upkeep import reset
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots import shelf
from tests.support.corrected import erase, journal, restore, reverse_by_hand, traces_of
from tests.support.play_histories import everything, install, milestones, on_edge
from tests.support.play_model import NOW, assert_graph_is, query, reverse
from tests.support.purchase_model import line
from tests.support.records import build_now, contents_of, take_now

GONE, ALSO_GONE = "forget-me", "forget-me-too"
EVENTS = [install(expires=9000), *milestones(3), *milestones(2, "u2"), reverse("t1", NOW, "u2")]
THEIRS = [*milestones(2, GONE), *milestones(2, ALSO_GONE)]


@pytest.fixture
def outputs(graph):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    writer.write(graph, EVENTS + THEIRS, NOW)
    purchase_writer.write(graph, [line(n, n, store_name="Aldi") for n in range(3)], NOW)
    return open_records("out")


def refusal(cli, *arguments):
    """Its message, once it is found to have changed no file."""
    before = contents_of(".")
    result = cli(*arguments)
    assert (result.exit_code, contents_of(".")) == (2, before), result.stderr
    return " ".join(result.stderr.split())


def test_an_emptied_graph_neither_takes_the_journal_nor_replaces_the_backup(
    database, graph, outputs, cli, wait_days
):
    take_now(graph, outputs)
    erase(graph, GONE, ALSO_GONE)
    database.reset_with_schema()
    wait_days(8)

    assert "run `playgraph records restore`" in " ".join(cli("status").stderr.split())
    for command in ("corrections apply --yes", "records build", "records build --accept-loss"):
        assert "has been emptied" in refusal(cli, *command.split())

    assert cli("records", "restore", "--yes").exit_code == 0
    assert_graph_is(graph, EVENTS)
    assert take_now(graph, outputs)[0].totals.players == 2


def test_after_an_accepted_loss_the_old_snapshot_stays_a_week_without_erased_users(
    database, graph, outputs, cli, wait_days
):
    take_now(graph, outputs)
    erase(graph, GONE)
    database.reset_with_schema()
    wait_days(8)
    assert cli("corrections", "apply", "--accept-loss", "--yes").exit_code == 0
    assert "lacks Play events and purchases" in refusal(cli, "records", "build")

    assert cli("records", "build", "--accept-loss").exit_code == 0
    wait_days(6)
    erase(graph, ALSO_GONE)
    build_now(graph, outputs)

    assert traces_of(GONE, graph) == []
    (kept,) = shelf.read(outputs).outranked
    assert restore(graph, outputs, kept).problems == []
    assert_graph_is(graph, EVENTS)
    wait_days(1.1)
    take_now(graph, outputs)
    assert kept not in shelf.read(outputs).ids


@pytest.mark.parametrize(
    ("damage", "lacking"),
    [
        ("MATCH (u:User {user_id: 'u2'}) DETACH DELETE u", "Play events"),
        ("MATCH ()-[r:PLAYS]->() REMOVE r.expires_at", "Play events"),
        ("MATCH (a:PlayAnnotation {user_id: 'u2'}) DELETE a", "Play events"),
        ("MATCH (a:PlayAnnotation {user_id: 'u1'}) DELETE a", "corrections"),
        ("MATCH ()-[r:PURCHASED]->() DELETE r", "purchases"),
        ("MATCH (v:Visit) WITH v LIMIT 1 DETACH DELETE v", "purchases"),
    ],
)
def test_a_build_refuses_to_lose_anything_until_a_restore_has_brought_it_back(
    graph, outputs, damage, lacking
):
    reverse_by_hand(graph, "t0")
    take_now(graph, outputs)
    query(graph, damage)
    before = contents_of("out")

    with pytest.raises(PlayGraphError, match=f"^The graph lacks {lacking} that snapshot .*: 'u"):
        take_now(graph, outputs)

    assert contents_of("out") == before
    assert restore(graph, outputs).problems == []
    take_now(graph, outputs)
    assert_graph_is(graph, [*EVENTS, *THEIRS, reverse("t0", NOW)])


def test_a_reset_accounts_for_its_own_pairs_and_only_once(graph, outputs):
    writer.write(graph, milestones(1, "u2", "g2"), NOW)
    first, _ = take_now(graph, outputs)
    reset.remove_pairs(graph, [("g1", "u2")])
    on_edge(graph, "DELETE r", "u2", "g2")
    with pytest.raises(PlayGraphError, match="lacks Play events"):
        take_now(graph, outputs)

    writer.write(graph, milestones(1, "u2", "g2"), NOW)
    assert f"Snapshot {first.id} may hold" in take_now(graph, outputs)[1].notes[0]
    writer.write(graph, EVENTS, NOW)
    take_now(graph, outputs)

    on_edge(graph, "DELETE r", "u2")
    with pytest.raises(PlayGraphError, match="lacks Play events"):
        take_now(graph, outputs)


def test_a_reset_of_all_play_does_not_account_for_purchases(graph, outputs):
    take_now(graph, outputs)
    reset.remove_all(graph)
    query(graph, "MATCH ()-[r:PURCHASED]->() DELETE r")

    with pytest.raises(PlayGraphError, match="lacks purchases that"):
        take_now(graph, outputs)


def test_a_marker_that_is_cut_or_gone_costs_no_part(graph, outputs, cli):
    marker = Path(f"out/snapshots/{build_now(graph, outputs).id}/_complete.json")
    parts = contents_of("out/snapshots/parts")
    writer.write(graph, milestones(9), NOW)

    marker.write_bytes(marker.read_bytes()[:-1])
    assert "has a damaged _complete.json" in refusal(cli, "records", "build")
    marker.unlink()
    assert "has no _complete.json" in refusal(cli, "records", "build")
    take_now(graph, outputs, accept_loss=True)
    take_now(graph, outputs)

    assert parts.items() <= contents_of("out/snapshots/parts").items()


def test_a_restore_does_not_pass_over_a_damaged_newest_snapshot(graph, outputs, cli):
    older, _ = take_now(graph, outputs)
    writer.write(graph, milestones(9), NOW)
    Path(f"out/snapshots/{take_now(graph, outputs)[0].id}/_complete.json").unlink()

    said = refusal(cli, "records", "restore", "--yes")

    assert f"after {older.id} is missing" in said
    assert f"--snapshot: {older.id}" in said


def test_a_build_for_another_moment_needs_an_output_of_its_own(graph, outputs, cli):
    take_now(graph, outputs)
    erase(graph, GONE)

    assert "an --out of its own" in refusal(cli, "records", "build", "--at", "2026-03-01")
    for _ in range(2):
        take_now(graph, open_records("past"), is_live=False)


def test_a_wrong_counter_on_a_purchase_stops_the_command(graph, outputs, cli):
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.times = 9000")

    result = cli("records", "build")

    assert (result.exit_code, "times=9000" in result.stderr) == (2, True), result.stderr
    assert shelf.read(outputs).ids == set()


def test_a_build_waits_for_the_graph_to_have_the_whole_journal(graph, outputs, cli):
    reverse_by_hand(graph, "t0")
    query(graph, "MATCH (m:PlayGraphMeta) WHERE m.name STARTS WITH 'journal/' DELETE m")

    assert "run `playgraph corrections apply`" in refusal(cli, "records", "build")


@pytest.mark.parametrize("fault", ["damaged", "missing"])
@pytest.mark.parametrize("kind", ["erase", "reverse"])
def test_an_entry_that_is_cut_at_a_lines_end_or_gone_is_noticed_everywhere(
    database, graph, outputs, cli, kind, fault
):
    take_now(graph, outputs)
    Path("many.csv").write_text(f"user_id,app_id,transaction_id\nu1,g1,t0\nu1,g1,t1\n{GONE},g1,t0")
    cli("reverse", "--file", "many.csv", "--yes")
    erase(graph, GONE, ALSO_GONE)
    assert cli("check", "--only", "journal").exit_code == 0
    (entry,) = (entry for entry in journal().entries() if entry.kind == kind)
    file = Path(journal().store.address(entry.path))
    first_line = file.read_bytes().splitlines(keepends=True)[0]
    file.write_bytes(first_line) if fault == "damaged" else file.unlink()

    checked = cli("check", "--only", "journal", "--json")
    assert (checked.exit_code, entry.id in checked.stdout) == (1, True)
    assert entry.id in cli("status", "--json").stdout
    database.reset_with_schema()
    before = everything(graph)
    for option in ("--dry-run", "--yes"):
        assert f"{entry.path} is {fault}" in refusal(cli, "records", "restore", option)
    assert everything(graph) == before

    assert cli("records", "restore", "--yes", "--accept-loss").exit_code == 0
    assert cli("check").exit_code == 0


def test_a_graph_that_is_whole_gives_the_journal_its_erasures_back(database, graph, outputs, cli):
    take_now(graph, outputs)
    erase(graph, GONE, ALSO_GONE)
    os.environ["PLAYGRAPH_STAGING_URL"] = "a-new-disk"

    assert cli("corrections", "apply", "--accept-loss", "--yes").exit_code == 0

    database.reset_with_schema()
    restore(graph, outputs)
    assert_graph_is(graph, EVENTS)


def test_a_reversal_by_hand_after_one_by_event_survives_a_reset(graph, outputs):
    assert reverse_by_hand(graph, "t1", "u2").counts()["points"] == 0
    assert reverse_by_hand(graph, "t1", "u2").journal_entry is None

    reset.remove_all(graph)
    writer.write(graph, milestones(2, "u2"), NOW)

    assert query(graph, "MATCH ()-[r:PLAYS]->() RETURN r.total_points AS n") == [{"n": 10}]
