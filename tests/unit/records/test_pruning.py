import json
from datetime import timedelta

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.snapshots import layout, marker, pruning
from tests.support.played import NOW, day, milestone
from tests.support.records import rows_in, save_snapshot

EVENTS = [milestone("ann", "chess", -100)]


def taken_on(outputs, on, *, complete=True, outranked=False, kept_until=None):
    snapshot_id = save_snapshot(outputs, EVENTS, day(on)).id
    if not complete:
        outputs.delete([f"snapshots/{snapshot_id}/_complete.json"])
    if outranked or kept_until:
        outputs.write(layout.outranked_mark(snapshot_id, kept_until), b"")
    return snapshot_id


def remaining(outputs):
    return {path.split("/")[1] for path in outputs.files_under("snapshots")} - {"parts"}


def test_snapshots_older_than_seven_days_are_pruned(outputs):
    old, unfinished = (
        taken_on(outputs, -7.01, outranked=True),
        taken_on(outputs, -9, complete=False),
    )
    recent = {taken_on(outputs, -7, outranked=True), taken_on(outputs, -1)}

    assert pruning.prune(outputs, NOW) == [unfinished, old]
    assert remaining(outputs) == recent


def test_the_newest_complete_snapshot_stays_however_old(folder):
    taken_on(folder, -40, outranked=True)
    newest = taken_on(folder, -30, outranked=True)
    taken_on(folder, -20, complete=False)
    forecast = taken_on(folder, 5)

    pruning.prune(folder, NOW)

    assert remaining(folder) == {newest, forecast}


def test_only_an_outranked_one_goes_and_after_a_loss_only_when_its_time_is_up(folder):
    hour = timedelta(hours=1)
    never_compared, kept = taken_on(folder, -50), taken_on(folder, -40, kept_until=utc_now() + hour)
    over, newest = taken_on(folder, -1, kept_until=utc_now() - hour), taken_on(folder, 0)

    assert pruning.prune(folder, NOW) == [over]
    assert remaining(folder) == {never_compared, kept, newest}


def test_no_part_goes_while_a_marker_cannot_be_read(folder):
    damaged = save_snapshot(folder, [milestone("bob", "go", -50)], day(-1)).id
    folder.write(f"snapshots/{damaged}/_complete.json", b"{")
    folder.write(layout.outranked_mark(damaged), b"")
    taken_on(folder, 0)
    parts = layout.part_files(folder)

    assert (pruning.prune(folder, NOW), layout.part_files(folder)) == ([], parts)
    assert pruning.prune(folder, day(7)) == [damaged]
    assert set(layout.part_files(folder)) < set(parts)


def test_pruning_leaves_a_users_own_files(folder):
    old = taken_on(folder, -30, outranked=True)
    taken_on(folder, 0)
    own = [f"snapshots/{old}/notes.txt", "snapshots/holiday/edges.parquet"]
    for path in own:
        folder.write(path, b"mine")

    assert pruning.prune(folder, NOW) == [old]
    assert folder.existing([*own, f"snapshots/{old}/edges.parquet"]) == set(own)


def test_a_snapshot_is_marked_complete_last(folder, monkeypatch):
    written = []
    writing = folder.writing
    monkeypatch.setattr(folder, "writing", lambda p, **kw: written.append(p) or writing(p, **kw))

    taken_on(folder, 0)

    assert [path.endswith("_complete.json") for path in written] == [False] * 6 + [True]


def test_an_unfinished_snapshot_is_not_read(folder):
    with pytest.raises(PlayGraphError, match="has no _complete"):
        marker.describe(folder, taken_on(folder, 0, complete=False))


def test_a_snapshot_of_another_format_is_refused(folder):
    snapshot_id = taken_on(folder, 0)
    folder.write(f"snapshots/{snapshot_id}/_complete.json", json.dumps({"format": 4}).encode())

    with pytest.raises(PlayGraphError, match="has format 4, and this version reads up to 3"):
        marker.describe(folder, snapshot_id)


def test_a_damaged_table_is_refused(folder):
    snapshot = marker.describe(folder, taken_on(folder, 0))
    folder.write(snapshot.tables["edges"].parts[0].path, b"PAR1")

    with pytest.raises(PlayGraphError, match=r"damaged part, .*/edges-"):
        rows_in(folder, snapshot)


def test_a_part_stays_for_as_long_as_a_snapshot_needs_it(outputs):
    old = save_snapshot(outputs, EVENTS, day(-30))
    new = save_snapshot(outputs, [*EVENTS, milestone("bob", "chess", -50)])
    outputs.write(layout.outranked_mark(old.id), b"")
    before = rows_in(outputs, new)

    pruning.prune(outputs, NOW)

    assert old.tables["games"] == new.tables["games"]
    assert outputs.files_under("snapshots/parts") == sorted(part.path for part in new.files())
    assert rows_in(outputs, new) == before
