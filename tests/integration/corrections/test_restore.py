import os
import zipfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from playgraph_dagster.clock import from_ms
from playgraph_dagster.corrections.restore import restoring
from playgraph_dagster.errors import OutageError
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.adoption import takeover
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots import shelf
from tests.support.bought import purchases, write_as_another_service
from tests.support.corrected import complete, erase, restore, reverse_by_hand
from tests.support.play_histories import everything, install, milestones, on_edge
from tests.support.play_model import NOW, assert_graph_is, edge_of, query, reverse, stored_graph
from tests.support.played import day
from tests.support.purchase_model import assert_purchases_are, line, stored_purchases
from tests.support.records import rows_in, save_snapshot, take

EVENTS = [replace(install(), app_name="Go"), *milestones(55), *milestones(2, "u2")]
ITEMS = [line(n, n, n // 52, store_name="Aldi", zip_code="02134", name="Tea") for n in range(55)]
OFFSETS = {"key": "group/a/receipts", "partitions": [0, 1], "offsets": [7, 9]}


@pytest.fixture
def outputs():
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    return open_records("out")


def write_all(graph):
    writer.write(graph, EVENTS, NOW)
    purchase_writer.write(graph, ITEMS, NOW)


def test_an_empty_database_gets_both_subjects_the_journal_and_what_to_catch_up_on(
    database, graph, outputs, cli
):
    write_all(graph)
    writer.write(graph, milestones(3, "forget-me", "theirs"), NOW)
    reverse_by_hand(graph, "t0")
    graph.write("purchases/keep_offsets", **OFFSETS)
    snapshot, _ = take(graph, outputs)
    reverse_by_hand(graph, "t0", undo=True)
    reverse_by_hand(graph, "t1")
    erase(graph, "forget-me")
    lost = rows_in(elsewhere := open_records("elsewhere"), take(graph, elsewhere)[0])
    database.reset_bare()

    result = cli("records", "restore", "--yes", "--json")

    assert result.exit_code == 0, result.stderr
    assert rows_in(elsewhere, take(graph, elsewhere)[0]) == lost
    assert_graph_is(graph, [*EVENTS, reverse("t1", NOW)])
    assert result.json["steps"][0] == {
        "step": "events",
        "rows": 61,
        "ignored": 3,
        "rejected": 0,
        "conflicts": 0,
    }
    first_day = from_ms(snapshot.progress.started_ms - 86_400_000).date()
    assert f"playgraph backfill --from {first_day} --to" in result.stderr
    kept = graph.read("purchases/kept_offsets", key=OFFSETS["key"])
    assert [row["offset"] for row in kept] == OFFSETS["offsets"]
    assert cli("check").exit_code == 0


@pytest.mark.faults
def test_after_an_interruption_at_any_step_it_goes_on_and_no_snapshot_is_taken_meanwhile(
    database, graph, outputs, cli, monkeypatch
):
    monkeypatch.setattr(restoring, "ROWS_AT_ONCE", 25)
    write_all(graph)
    take(graph, outputs)
    write_with, rows_again = graph.write_with, set()

    def fail_at(step):
        steps = count(1)

        def failing(*arguments):
            if next(steps) == step:
                raise OutageError("Neo4j did not answer.")
            return write_with(*arguments)

        monkeypatch.setattr(graph, "write_with", failing)

    for step in count(2, 3):
        database.reset_with_schema()
        fail_at(step)
        try:
            restore(graph, outputs)
            break
        except OutageError:
            assert "has not finished" in cli("records", "build").stderr

        rows_again.add(restore(graph, outputs).steps[0]["rows"])
        assert_graph_is(graph, EVENTS, NOW)
        assert_purchases_are(graph, ITEMS, but=["User"])
    assert {58, 0} < rows_again


def test_an_erasure_between_two_attempts_costs_nobody_else_a_product(
    database, graph, outputs, monkeypatch
):
    monkeypatch.setattr(restoring, "ROWS_AT_ONCE", 2)
    theirs = [line(n, n, n, "forget-me", store_name="Aldi") for n in range(2)]
    ours = [line(n, n, n, store_name="Aldi") for n in range(2, 5)]
    purchase_writer.write(graph, theirs + ours, NOW)
    take(graph, outputs)
    database.reset_with_schema()
    remember = restoring._Loading.remember

    def stop_among_the_products(loading):
        remember(loading)
        if query(graph, "MATCH (p:Product) RETURN p"):
            raise OutageError("Neo4j did not answer.")

    monkeypatch.setattr(restoring._Loading, "remember", stop_among_the_products)
    with pytest.raises(OutageError):
        restore(graph, outputs)
    monkeypatch.setattr(restoring._Loading, "remember", remember)
    erase(graph, "forget-me")

    assert restore(graph, outputs).problems == []
    assert query(graph, "MATCH ()-[r:PURCHASED]->() RETURN count(r) AS n") == [{"n": 3}]


def test_a_snapshot_of_the_release_is_restored(graph, outputs, cli):
    recorded = Path(__file__).parents[2] / "release" / "recorded"
    zipfile.ZipFile(recorded / "records.zip").extractall("out")
    (old,) = shelf.read(outputs).readable

    result = cli("records", "restore", "--yes")

    assert (result.exit_code, "holds no purchases" in result.stderr) == (0, True), result.stderr
    again = rows_in(elsewhere := open_records("elsewhere"), take(graph, elsewhere)[0])
    before = rows_in(outputs, old)
    assert (again["edges"], again["milestones"]) == (before["edges"], before["milestones"])
    assert [game[:4] for game in again["games"]] == [game[:4] for game in before["games"]]


def test_completions_of_format_1_come_back_and_can_be_corrected(database, graph, outputs):
    writer.write(graph, EVENTS, NOW)
    on_edge(graph, "SET r.completed_at = r.timestamps[0]")
    on_edge(graph, "SET r.completed_at = $now", "u2")
    before = [edge_of(graph, user)["completed_at"] for user in ("u1", "u2")]
    take(graph, outputs)
    database.reset_with_schema()

    restore(graph, outputs)

    assert [edge_of(graph, user)["completed_at"] for user in ("u1", "u2")] == before
    reverse_by_hand(graph, "t5")
    complete(graph, "u2", "g1", None)
    assert {edge["status"] for edge in stored_graph(graph)["edges"].values()} == {"active"}


@pytest.mark.parametrize("was_adopted", [False, True])
def test_another_services_purchases_come_back_only_as_ours(database, graph, outputs, was_adopted):
    owned = PurchaseSettings(owns_purchases=True)
    write_as_another_service(graph, purchases("ann", "Tea", *range(-60, 0)))
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.times = 70")
    query(graph, "MATCH ()-[s:SHOPS_AT]->() SET s.frequency = 70")
    query(graph, "MATCH (t:Retailer) SET t.venue_type = 'Mass'")
    if not was_adopted:
        take(graph, outputs)
    takeover.take_over(graph, owned, NOW)
    if was_adopted:
        take(graph, outputs)
    adopted = stored_purchases(graph)
    database.reset_with_schema()

    assert "another service writes them" in restore(graph, outputs).problems[0]
    assert query(graph, "MATCH (n:User|Product) RETURN n") == []
    os.environ["PLAYGRAPH_OWNS_PURCHASES"] = "true"
    assert restore(graph, outputs).problems == []

    restored = stored_purchases(graph)
    (edge,), (before,) = (found.pop("PURCHASED").values() for found in (restored, adopted))
    for kind in adopted:
        assert restored[kind] == adopted[kind], kind
    assert (edge["times"], edge["receipt_ids"]) == (70, before["receipt_ids"])


def test_an_older_releases_snapshot_of_the_emptied_graph_is_not_taken_for_the_backup(
    graph, outputs, cli
):
    whole = save_snapshot(outputs, EVENTS, day(0))
    save_snapshot(outputs, [], day(1))

    refused = cli("records", "restore", "--yes")

    assert (refused.exit_code, "taken after the loss" in refused.stderr) == (2, True)
    assert cli("records", "restore", "--yes", "--snapshot", whole.id).exit_code == 0
    assert writer.write(graph, EVENTS, NOW).outcomes.written == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--yes",), "has a missing or damaged part"),
        (("--yes", "--snapshot", "../x"), "has no such snapshot"),
        (("--yes", "--out", "typo"), "has no snapshot"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(
    database, graph, outputs, cli, arguments, cause
):
    write_all(graph)
    outputs.write(take(graph, outputs)[0].files()[-1].path, b"spoiled")
    database.reset_with_schema()
    before = everything(graph)

    result = cli("records", "restore", *arguments)

    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert everything(graph) == before


def test_a_dry_run_counts_the_rows_and_changes_nothing(database, graph, outputs, cli):
    write_all(graph)
    take(graph, outputs)
    database.reset_bare()

    result = cli("records", "restore", "--dry-run", "--json")

    assert {"table": "milestones", "rows": 57} in result.json["steps"]
    assert everything(graph) == {}
