"""The journal outlives the graph, and a kill at any step of a correction loses nothing."""

from itertools import count
from shutil import rmtree

import pytest

from playgraph_dagster.corrections import applying, completion
from playgraph_dagster.graph import identity
from playgraph_dagster.play import writer
from playgraph_dagster.play.events import WHOLE_GAME, by_hand
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from tests.support.corrected import approved, complete, erase, journal, reverse_by_hand, traces_of
from tests.support.killing import command, is_killed_at
from tests.support.play_histories import milestones
from tests.support.play_model import NOW, assert_graph_is, day, ms, reverse
from tests.support.purchase_model import assert_purchases_are, line

GONE = "forget-me"
EVENTS = milestones(52) + milestones(52, GONE)
ITEMS = [line(1, 1, 1, user, store_name="Aldi") for user in ("u1", GONE)]
COMPLETED = by_hand("u1", "g1", WHOLE_GAME, 1, ms(day(100)))


def load(database, graph):
    """As from a backup of Neo4j that was made before any correction."""
    database.reset_with_schema()
    identity.claim(graph, "abc")
    writer.write(graph, EVENTS, NOW)
    purchase_writer.write(graph, ITEMS, NOW)


def is_healthy(cli):
    checks = {check["name"]: check for check in cli("status", "--json").json["checks"]}
    return checks["corrections_are_applied"]["passed"]


def test_a_graph_from_a_backup_is_red_until_a_person_applies_the_journal(database, graph, cli):
    load(database, graph)
    for user in ("u1", GONE):
        reverse_by_hand(graph, "t0", user)
    reverse_by_hand(graph, "t1")
    reverse_by_hand(graph, "t1", undo=True)
    for on in (90, 100):
        complete(graph, "u1", "g1", day(on))
    erase(graph, GONE)
    assert is_healthy(cli)

    load(database, graph)
    assert not is_healthy(cli)
    assert {row["applied"] for row in cli("corrections", "list", "--json").json} == {False}
    assert cli("corrections", "apply", "--dry-run", "--json").json == {"lacking": 7, "applied": 0}
    assert cli("corrections", "apply", "--yes", "--json").json == {"lacking": 7, "applied": 7}

    assert is_healthy(cli)
    assert_graph_is(graph, [*EVENTS, reverse("t0", NOW), COMPLETED], erased=[GONE])
    assert traces_of(GONE, graph) == []


def test_an_undo_outranks_a_correction_that_the_graph_does_not_have_yet(database, graph):
    load(database, graph)
    reverse_by_hand(graph, "t0")
    complete(graph, "u1", "g1", day(90))
    load(database, graph)

    reverse_by_hand(graph, "t0", undo=True, now=day(300))
    completion.complete(graph, journal(), "u1", "g1", None, day(300))
    applying.apply(graph, journal(), PurchaseSettings(), approved, NOW)

    assert_graph_is(graph, EVENTS)


def test_an_erasure_keeps_the_correction_of_another_user_whose_reason_names_them(graph, cli):
    accomplice = "an-accomplices-long-id"
    writer.write(graph, [*EVENTS, *milestones(1, accomplice)], NOW)
    milestone = ("--user", "u1", "--game", "g1", "--transaction", "t0")
    cli("reverse", *milestone, "--reason", f"same device as {accomplice}", "--yes")

    erase(graph, accomplice)

    assert {entry.kind for entry in journal().entries()} == {"reverse", "erase"}


@pytest.mark.parametrize("content", [b"", b"{not json", b'{"format": 2}'])
def test_a_damaged_entry_is_named_and_the_others_are_applied(database, graph, cli, content):
    load(database, graph)
    reverse_by_hand(graph, "t0")
    reverse_by_hand(graph, "t1", now=day(200))
    damaged = journal().entries()[0]
    journal().store.write(damaged.path, content)
    load(database, graph)

    result = cli("corrections", "apply", "--yes")

    assert (result.exit_code, f"{damaged.path} is damaged" in result.stderr) == (2, True)
    assert_graph_is(graph, [*EVENTS, reverse("t1", NOW)])
    assert journal().unapplied(graph) == [damaged]


@pytest.mark.parametrize(
    ("arguments", "corrections", "erased"),
    [
        ("reverse --user u1 --game g1 --transaction t0 --yes", [reverse("t0", NOW)], []),
        ("complete --user u1 --game g1 --at 2026-04-11", [COMPLETED], []),
        pytest.param(f"erase --user {GONE} --yes", [], [GONE], marks=pytest.mark.faults),
    ],
    ids=["reverse", "complete", "erase"],
)
def test_after_a_kill_at_any_step_it_never_began_or_the_journal_finishes_it(
    database, graph, arguments, corrections, erased
):
    for step in count(1):
        load(database, graph)
        rmtree(".playgraph", ignore_errors=True)
        was_killed = is_killed_at(step, command, *arguments.split())

        if not journal().entries():
            assert_graph_is(graph, EVENTS)
            continue
        assert bool(journal().unapplied(graph)) == was_killed
        applying.apply(graph, journal(), PurchaseSettings(), approved, NOW)
        assert_graph_is(graph, EVENTS + corrections, erased=erased)
        assert_purchases_are(graph, [item for item in ITEMS if item.user_id not in erased])
        assert not erased or traces_of(GONE, graph) == []
        if not was_killed:
            break
    assert step > 3


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ("reverse --user u1 --game g1 --transaction t0 --undo --yes", COMPLETED),
        ("complete --user u1 --game g1 --undo", reverse("t0", NOW)),
    ],
    ids=["reverse", "complete"],
)
def test_after_a_kill_at_any_step_an_undo_never_began_or_the_journal_finishes_it(
    database, graph, arguments, left
):
    for step in count(1):
        load(database, graph)
        rmtree(".playgraph", ignore_errors=True)
        reverse_by_hand(graph, "t0")
        complete(graph, "u1", "g1", day(100))
        was_killed = is_killed_at(step, command, *arguments.split())

        applying.apply(graph, journal(), PurchaseSettings(), approved, NOW)
        began = len(journal().entries()) == 3
        assert_graph_is(graph, [*EVENTS, *([left] if began else [COMPLETED, reverse("t0", NOW)])])
        if not was_killed:
            break
    assert began
    assert step > 3


@pytest.mark.long
def test_after_a_kill_at_any_step_the_journal_can_be_applied_again(database, graph):
    load(database, graph)
    reverse_by_hand(graph, "t0")
    complete(graph, "u1", "g1", day(100))
    erase(graph, GONE)
    for step in count(1):
        load(database, graph)
        was_killed = is_killed_at(step, command, "corrections", "apply", "--yes")

        applying.apply(graph, journal(), PurchaseSettings(), approved, NOW)
        assert_graph_is(graph, [*EVENTS, reverse("t0", NOW), COMPLETED], erased=[GONE])
        assert_purchases_are(graph, ITEMS[:1])
        assert traces_of(GONE, graph) == []
        if not was_killed:
            break
    assert step > 3
