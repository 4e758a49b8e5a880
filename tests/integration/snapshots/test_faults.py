"""The hard cases of an incremental snapshot, each forced."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import changes
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records import build
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots import changed, layout, marker
from playgraph_dagster.snapshots.reading import play
from tests.release import graph_dump
from tests.support.bought import purchases
from tests.support.disk import fill_disk
from tests.support.killed_build import is_killed_at
from tests.support.play_model import query
from tests.support.played import NOW, day, milestone, milestones
from tests.support.records import assert_is_as_a_full_one, published, rows_in, take

PLAYERS = 20


@pytest.fixture
def first(graph, outputs):
    events = [event for n in range(PLAYERS) for event in milestones(f"u{n}", "go", -9, -8)]
    writer.write(graph, events + milestones("ann", "chess", *range(-99, -9)), NOW)
    return take(graph, outputs)[0]


def publish(outputs, snapshot):
    build.build_records(outputs, snapshot, RecordsSettings(), True, lambda _: None)
    return published(outputs)


def test_a_change_reads_and_writes_only_its_own_rows(graph, outputs, first):
    writer.write(graph, [milestone("u1", "go", -1), milestone("u2", "go", -9)], NOW)

    snapshot, effort = take(graph, outputs, day(1))

    assert effort.rows_read == 1 + 3 + 2  # An edge, its milestones, and the games.
    assert effort.rows_written == 1 + 1
    assert first.tables["milestones"].parts[0] in snapshot.tables["milestones"].parts
    table = pq.read_table(f"out/snapshots/{snapshot.id}/milestones.parquet")
    assert len(table) == snapshot.totals.milestones == first.totals.milestones + 1


def test_a_new_milestone_of_a_veteran_does_not_read_the_archive(graph, outputs, first):
    writer.write(graph, [milestone("ann", "chess", -1), milestone("ann", "chess", -200)], NOW)

    snapshot, effort = take(graph, outputs, day(1))

    assert effort.rows_read == 1 + 50 + 2
    assert_is_as_a_full_one(graph, outputs, snapshot)


def test_the_documented_tables_can_be_turned_off(graph, outputs, first):
    snapshot, _ = take(graph, outputs, day(1), records_snapshot_tables=False)

    assert outputs.files_under(f"snapshots/{snapshot.id}") == [
        f"snapshots/{snapshot.id}/_complete.json"
    ]
    assert rows_in(outputs, snapshot) == rows_in(outputs, first)


def test_a_transaction_that_commits_after_a_snapshot_has_passed_is_in_the_next(
    graph, outputs, first
):
    def write_around_two_snapshots(transaction):
        writer.append_in(transaction, [milestone("u1", "go", -1)], NOW)
        # What a commit does first, so that the log's entry is open during the snapshots too.
        transaction.run("changes/note", keys='{"plays": [["u1", "go"]]}')
        transaction._noted.clear()
        return [take(graph, outputs, day(on))[0].totals for on in (1, 2)]

    assert graph.write_with(write_around_two_snapshots) == [first.totals] * 2
    assert take(graph, outputs, day(3))[0].totals.milestones == first.totals.milestones + 1


def test_writes_in_the_middle_of_a_snapshot_are_not_lost(graph, outputs, first, monkeypatch):
    def read_between_writes(graph, keys, read=play.pairs):
        writer.write(graph, milestones("ann", "chess", *range(-8, 0)), NOW)
        yield from read(graph, keys)
        writer.write(graph, [milestone("ann", "chess", -300), milestone("new", "go", -1)], NOW)

    writer.write(graph, [milestone("ann", "chess", -9)], NOW)
    with monkeypatch.context() as patch:
        patch.setattr(play, "pairs", read_between_writes)
        during, _ = take(graph, outputs, day(1))

    assert len(rows_in(outputs, during)["milestones"]) == during.totals.milestones
    assert_is_as_a_full_one(graph, outputs, take(graph, outputs, day(2))[0])


def test_writers_whose_clocks_are_years_apart_are_all_seen(graph, outputs, first):
    for n, clock in enumerate([day(900), day(-900)]):
        writer.write(graph, [milestone(f"u{n}", "go", -1)], clock)
        purchase_writer.write(graph, purchases(f"u{n}", "Tea", -1), clock)

        snapshot, effort = take(graph, outputs, day(1 + n))

        assert effort.notes == []
        assert_is_as_a_full_one(graph, outputs, snapshot)


def test_two_builds_at_once_take_turns(graph, outputs, first):
    def write_and_take(n):
        writer.write(graph, [milestone(f"u{n}", "go", -1)], NOW)
        return take(graph, outputs, day(1 + n))

    with ThreadPoolExecutor(2) as pool:
        taken = sorted(pool.map(write_and_take, range(2)), key=lambda one: one[0].progress.serial)

    assert [(one.progress.serial, effort.notes) for one, effort in taken] == [(2, []), (3, [])]
    assert_is_as_a_full_one(graph, outputs, taken[1][0])


@pytest.mark.faults
@pytest.mark.timeout(1800)  # A process for each step takes minutes in all.
@pytest.mark.parametrize("publishes", [False, True])
def test_after_a_kill_at_any_step_the_next_snapshot_is_right(graph, outputs, first, publishes):
    for step in count(1):
        writer.write(graph, [milestone("ann", "chess", -100 - step)], NOW)
        was_killed = is_killed_at(step, Path("out").absolute(), day(step), publishes)

        snapshot, effort = take(graph, outputs, day(step + 0.5))

        assert effort.notes == []
        assert snapshot.totals.milestones == first.totals.milestones + step
        assert not [path for path in outputs.files_under(layout.PARTS) if path.endswith(".part")]
        if publishes:
            assert publish(outputs, snapshot)
        if not was_killed:
            break
    assert step > 10
    assert_is_as_a_full_one(graph, outputs, snapshot)


@pytest.mark.parametrize("file", ["milestones-", "edges.parquet", "_complete", "records-", "ALL"])
def test_a_full_disk_is_named_and_leaves_the_output_as_it_was(
    graph, outputs, first, monkeypatch, file
):
    last = publish(outputs, first)
    before = outputs.files_under("")
    writer.write(graph, [milestone("u1", "go", -1)], NOW)

    with monkeypatch.context() as patch:
        fill_disk(patch, 10, file)
        with pytest.raises(PlayGraphError, match=f"out/.*{file}.* could not be written: No space"):
            publish(outputs, take(graph, outputs, day(1))[0])

    assert published(outputs) == last
    # A snapshot that was completed is the backup, so only its copies go.
    added = set(outputs.files_under("")) - set(before)
    assert {
        path for path in added if not re.search("/parts/|_complete.json|outranked|under-way", path)
    } == set()
    assert bool(added) == (file in ("records-", "ALL"))
    snapshot, effort = take(graph, outputs, day(2))
    assert snapshot.totals.milestones == first.totals.milestones + 1
    assert effort.notes == []


@pytest.mark.parametrize("content", [None, b"", b"PAR1 not what it was"])
def test_a_missing_or_damaged_part_is_named_and_made_anew(graph, outputs, first, content):
    path = first.tables["milestones"].parts[0].path
    outputs.delete([path]) if content is None else outputs.write(path, content)

    with pytest.raises(marker.DamagedSnapshotError, match=f"{path}.* `playgraph records build`"):
        publish(outputs, first)
    snapshot, effort = take(graph, outputs, day(1))

    assert path in effort.notes[0]
    assert_is_as_a_full_one(graph, outputs, snapshot)


def test_a_damaged_marker_is_passed_over_only_if_a_person_says_so(graph, outputs, first):
    writer.write(graph, [milestone("u1", "go", -1)], NOW)
    second, _ = take(graph, outputs, day(1))
    outputs.write(f"snapshots/{second.id}/_complete.json", b"{")

    with pytest.raises(PlayGraphError, match=f"^Snapshot {second.id} has a damaged _complete.json"):
        take(graph, outputs, day(2))
    snapshot, _ = take(graph, outputs, day(2), accept_loss=True)

    assert_is_as_a_full_one(graph, outputs, snapshot)
    assert take(graph, outputs, day(3))[0].totals == second.totals


def test_a_graph_restored_from_a_backup_is_read_whole(graph, database, outputs, first):
    backup = graph_dump.dump(graph)
    writer.write(graph, [later := milestone("u1", "go", -1)], NOW)
    second, _ = take(graph, outputs, day(1))
    graph_dump.restore(database, graph, backup)

    with pytest.raises(PlayGraphError, match=r"lacks Play events that snapshot .* 'u1'\."):
        take(graph, outputs, day(2))
    writer.write(graph, [later], NOW)
    snapshot, effort = take(graph, outputs, day(2))

    assert "does not reach back" in effort.notes[0]
    assert snapshot.totals == second.totals


def test_the_change_log_is_pruned_and_waits_for_no_reader_for_ever(graph, outputs, first):
    def entries():
        return len(query(graph, "MATCH (n:PlayGraphMeta) WHERE n._keys IS NOT NULL RETURN n"))

    away = changes.open_window(graph, "away", None, day(0))
    changes.close_window(graph, away, day(0))
    for on in (1, 2, 3):
        writer.write(graph, [milestone("u1", "go", -on)], NOW)
        take(graph, outputs, day(on))

    assert entries() == 1


def test_the_rolling_share_finds_changes_made_by_hand(graph, outputs, first, monkeypatch):
    monkeypatch.setattr(changed, "ROLLING_AT_MOST", PLAYERS // 2 + 1)
    query(graph, "MATCH (u:User {user_id: 'u9'}) DETACH DELETE u")

    assert take(graph, outputs, day(1))[0].totals == first.totals
    for _retry in range(2):
        with pytest.raises(PlayGraphError, match=r"of 1 user\(s\): 'u9'"):
            take(graph, outputs, day(2))
