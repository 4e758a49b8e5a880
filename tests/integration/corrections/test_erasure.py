import json
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest

from playgraph_dagster.checks.memory import OffenderMemory
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.corrections import erasure
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.laps import Budget, Lap
from playgraph_dagster.ingestion import dead_letters, staged_batches
from playgraph_dagster.operations import health
from playgraph_dagster.operations.recent_runs import RecentRuns
from playgraph_dagster.play import writer
from playgraph_dagster.play.upkeep import reset
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.storing.shared import SharedClaims
from playgraph_dagster.purchases.upkeep import erasure as purchase_erasure
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.snapshots.reading import play as reading
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support import streaming
from tests.support.bought import purchases, write_as_another_service
from tests.support.corrected import complete, erase, journal, reverse_by_hand, traces_of
from tests.support.play_histories import everything, milestones
from tests.support.play_model import NOW, assert_graph_is, milestone, query, reverse
from tests.support.purchase_model import assert_purchases_are, line
from tests.support.racing import race
from tests.support.records import assert_is_as_a_full_one, documents

GONE = "forget-me"
EVENTS = [*milestones(60, GONE), *milestones(2, GONE, "theirs"), *milestones(3)]
ITEMS = [
    *(line(n, n, 1, GONE, store_name="Aldi", category="Dairy") for n in range(55)),
    line(60, 1, 2, GONE, store_name="Their shop", category="Theirs"),
    line(61, 1, 1, "u1", store_name="Aldi", category="Dairy"),
]


def write_all(graph):
    writer.write(graph, EVENTS, NOW)
    purchase_writer.write(graph, ITEMS, NOW)


def assert_is_erased(graph):
    assert_graph_is(graph, EVENTS, erased=[GONE])
    assert_purchases_are(graph, ITEMS[-1:])


def build(cli):
    result = cli("records", "build", "--out", "out")
    assert result.exit_code == 0, result.stderr


def discard(cli, queues, *bodies):
    dead_letters.send(queues.dead_letters, [(Message(body), "bad") for body in bodies])
    assert cli("dlq", "discard", "--yes").exit_code == 0


def test_after_a_replay_and_a_build_nothing_of_ours_holds_the_id(graph, queues, instance, cli):
    staging = Staging(StagingSettings.load().location)
    write_all(graph)
    writer.write(graph, [reverse("waits", NOW, GONE, "unplayed")], NOW)
    build(cli)
    reverse_by_hand(graph, "t1", GONE)
    reverse_by_hand(graph, "t1")
    complete(graph, GONE, "g1", NOW)
    build(cli)  # The parts now have rows of theirs that no longer count.
    pointer = staged_batches.stage(staging, [*map(streaming.as_message, EVENTS)])
    theirs, others = (json.dumps({"userId": user, "points": "x"}) for user in (GONE, "u1"))
    discard(cli, queues, theirs, others)
    OffenderMemory(graph, "play_stream").update(found=[json.dumps(["g1", GONE])])
    list(Lap(graph, "scores", "play/pages/users", 1).pages(Budget(1, 60), NOW))
    assert len(traces_of(GONE, graph)) > 100

    done = cli("erase", "--user", GONE, "--yes", "--json").json
    streaming.publish(queues, EVENTS)
    queues.main.send([Message(json.dumps({"eventType": "POINTS_AWARDED", "userId": GONE}))])
    assert streaming.execute(instance, *streaming.tick(instance)).success
    write_all(graph)
    discard(cli, queues, theirs)
    build(cli)

    assert traces_of(GONE, graph) == []
    assert done == {
        "users": 1,
        "already_erased": 0,
        "unknown": 0,
        "edges": 2,
        "archived_milestones": 10,
        "purchased_edges": 2,
        "archived_purchases": 5,
        "visits": 56,
        "staged_records": 66,
        "ownerless_records": 0,
    }
    counts = streaming.totals(instance)
    assert (counts["ignored"], counts["known"], counts["dead_lettered"]) == (63, 3, 0)
    assert_graph_is(graph, [*EVENTS, reverse("t1", NOW)], erased=[GONE])
    assert_purchases_are(graph, ITEMS[-1:])
    assert len(staged_batches.load(staging, pointer)) == 3
    assert sum("u1" in path.read_text() for path in Path().glob("**/discarded/*/*")) == 2
    assert [row["kind"] for row in cli("corrections", "list", "--json").json] == [
        "reverse",
        "erase",
    ]
    assert documents(open_records("out"))["_summary.json"]["players"] == 1
    assert cli("check").exit_code == 0


def test_a_redrive_does_not_bring_an_erased_user_back(graph, queues, instance, cli):
    dead_letters.send(queues.dead_letters, [(streaming.as_message(EVENTS[0]), "an outage")])
    erase(graph, GONE)

    assert cli("dlq", "redrive").exit_code == 0
    assert streaming.execute(instance, *streaming.tick(instance)).success

    assert streaming.totals(instance)["ignored"] == 1
    assert traces_of(GONE, graph) == []


def test_files_count_an_erased_users_records_good_or_bad_as_ignored(graph, cli):
    erase(graph, GONE)
    good = streaming.as_fields(EVENTS[0])
    Path("events.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps(good | {'points': 'x'})}")
    Path("lines.csv").write_text(
        "user_id,receipt_id,product_id,timestamp\n"
        f"{GONE},r1,{ITEMS[0].product_id},2026-01-01\n{GONE},r2,,2026-01-01\n"
    )

    for command in (("ingest", "events.jsonl"), ("purchases", "ingest", "lines.csv")):
        counts = cli(*command, "--json").json
        assert (counts["ignored_by_rule"], counts["rejected"]) == ({"erased user": 2}, 0)
    assert query(graph, "MATCH (n:!PlayGraphMeta) RETURN n") == []


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize(
    ("append_in", "records"), [(writer.append_in, EVENTS), (purchase_writer.append_in, ITEMS)]
)
def test_an_erasure_waits_for_a_writer_of_that_user(graph, is_known, append_in, records):
    writer.write(graph, EVENTS[:is_known], NOW)

    race(graph, lambda tx: append_in(tx, records, NOW), lambda: erase(graph, GONE))

    assert traces_of(GONE, graph) == []
    write_all(graph)
    assert_is_erased(graph)


@pytest.mark.parametrize(
    ("append_in", "records"), [(writer.append_in, EVENTS), (purchase_writer.append_in, ITEMS)]
)
def test_without_the_id_an_erasure_waits_on_a_lock_for_a_writer_who_is_creating_that_user(
    graph, append_in, records
):
    """A lock holds between accounts, which see none of each other's transactions."""
    digests = [erasures.digest_of(GONE)]

    def apply():
        erasure.record(graph, [(*digests, 1)])
        erasure.finish(graph, journal(), digests, PurchaseSettings(), NOW)

    race(graph, lambda tx: append_in(tx, records, NOW), apply)

    assert traces_of(GONE, graph) == []


@pytest.mark.parametrize(
    ("write", "records"), [(writer.write, EVENTS), (purchase_writer.write, ITEMS)]
)
def test_a_writer_who_has_already_looked_waits_for_an_erasure_and_then_heeds_it(
    graph, write, records
):
    holder = partial(erasure._shut_out, user_ids=[GONE], at_ms=1)

    written = race(graph, holder, lambda: write(graph, records, NOW))

    assert written.outcomes.ignored == sum(record.user_id == GONE for record in records)
    assert query(graph, "MATCH (u:User {user_id: $id})-[r]-() RETURN r", id=GONE) == []


def test_until_an_interrupted_erasure_is_finished_their_events_are_ignored_and_rename_nothing(
    graph,
):
    writer.write(graph, EVENTS, NOW)
    graph.write_with(partial(erasure._shut_out, user_ids=[GONE], at_ms=1))

    written = writer.write(graph, [milestone("new", NOW, user=GONE, app_name="Theirs")], NOW)

    assert written.outcomes.ignored == 1
    assert_graph_is(graph, EVENTS, NOW)


def test_a_product_that_an_erasure_removes_just_before_another_buys_it(graph, monkeypatch):
    purchase_writer.write(graph, ITEMS, NOW)
    bought = line(62, 1, 2, "u1", store_name="Their shop", category="Theirs")
    without_repeats = SharedClaims.without_repeats

    def then_erase(claims, graph):
        left = without_repeats(claims, graph)
        assert not left
        erase(graph, GONE)
        return left

    monkeypatch.setattr(SharedClaims, "without_repeats", then_erase)

    assert purchase_writer.write(graph, [bought], NOW).outcomes.written == 1
    assert_purchases_are(graph, [ITEMS[-1], bought])


@pytest.mark.parametrize("is_first_build", [True, False])
def test_an_erasure_in_the_middle_of_a_build(graph, cli, monkeypatch, is_first_build):
    if not is_first_build:
        build(cli)
    write_all(graph)
    games = reading.games

    def erase_then_games(graph):
        erase(graph, GONE)
        return games(graph)

    with monkeypatch.context() as patch:
        patch.setattr(reading, "games", erase_then_games)
        build(cli)
    build(cli)

    assert traces_of(GONE, graph) == []
    outputs = open_records("out")
    assert_is_as_a_full_one(graph, outputs, shelf.read(outputs).readable[-1])


def test_a_build_and_the_checks_pass_over_a_user_who_is_half_erased(graph, cli):
    write_all(graph)
    erasure.record(graph, [(erasures.digest_of(GONE), 1)])
    query(
        graph, "MATCH (n:ArchivedMilestone|ArchivedPurchase|Visit {user_id: $id}) DELETE n", id=GONE
    )

    build(cli)

    assert cli("check").exit_code == 0
    assert [trace for trace in traces_of(GONE, graph) if isinstance(trace, str)] == []


def test_no_transaction_deletes_more_than_its_bound(graph, monkeypatch):
    monkeypatch.setattr(reset, "DELETED_AT_ONCE", 3)
    monkeypatch.setattr(purchase_erasure, "DELETED_AT_ONCE", 3)
    write_all(graph)
    sizes, write_with = [], graph.write_with

    def watched(*arguments):
        sizes.append(query(graph, "MATCH (n:ArchivedMilestone|Visit) RETURN count(n) AS n")[0]["n"])
        return write_with(*arguments)

    monkeypatch.setattr(graph, "write_with", watched)
    erase(graph, GONE)

    assert max(before - after for before, after in pairwise(sizes)) == 3
    assert_is_erased(graph)


def test_another_services_purchases_go_and_its_products_stay(graph):
    write_as_another_service(graph, purchases(GONE, "Tea", -3, -2))

    erase(graph, GONE)

    assert traces_of(GONE, graph) == []
    assert len(query(graph, "MATCH (n:Product|Retailer|Category) RETURN n")) == 3


def test_health_does_not_take_erased_edges_for_lost(graph):
    def read(recent):
        with LocalUnlessSet() as connections:
            return health.measure(connections, recent, NOW, only=["graph_keeps_its_edges"]).figures

    write_all(graph)
    earlier = read(RecentRuns())

    erase(graph, GONE)

    figures = read(RecentRuns(earlier=earlier))
    assert (figures["plays_edges"], figures["plays_edges_lost"]) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--user", GONE, "--user", "typo", "--yes"), "No user has the id 'typo'"),
        (("--file", "ids.txt", "--yes"), "--allow-unknown"),
        (("--file", "empty.txt", "--yes"), "has 0 ids"),
        (("--file", "missing.txt", "--yes"), "missing.txt"),
        (("--yes",), "Say whom"),
        (("--user", GONE), "Not confirmed"),
        (("--user", GONE, "--dry-run"), "Dry run"),
    ],
)
def test_a_refusal_or_a_dry_run_changes_nothing(graph, cli, monkeypatch, arguments, cause):
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    writer.write(graph, EVENTS[-4:], NOW)
    Path("ids.txt").write_text(f"user_id\n{GONE}\ntypo\n")
    Path("empty.txt").touch()
    before = everything(graph)

    result = cli("erase", *arguments)

    assert cause in result.stderr
    assert result.exit_code == (0 if "--dry-run" in arguments else 2)
    assert (everything(graph), journal().entries()) == (before, [])
