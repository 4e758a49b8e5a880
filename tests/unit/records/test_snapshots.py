import json

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.records import snapshots
from tests.support.played import NOW, day, milestone
from tests.support.records import save_snapshot

EVENTS = [milestone("ann", "chess", -100)]


def taken_on(outputs, on, *, complete=True):
    snapshot_id = save_snapshot(outputs, EVENTS, day(on)).id
    if not complete:
        outputs.delete([f"snapshots/{snapshot_id}/_complete.json"])
    return snapshot_id


def remaining(outputs):
    return {path.split("/")[1] for path in outputs.files_under("snapshots")}


def test_snapshots_older_than_seven_days_are_pruned(outputs):
    old, unfinished = taken_on(outputs, -7.01), taken_on(outputs, -9, complete=False)
    recent = {taken_on(outputs, -7), taken_on(outputs, -1), taken_on(outputs, 0, complete=False)}

    assert snapshots.prune(outputs, NOW) == [unfinished, old]
    assert remaining(outputs) == recent


def test_the_newest_complete_snapshot_stays_however_old(folder):
    taken_on(folder, -40)
    newest = taken_on(folder, -30)
    taken_on(folder, -20, complete=False)
    forecast = taken_on(folder, 5)

    snapshots.prune(folder, NOW)

    assert remaining(folder) == {newest, forecast}


def test_pruning_leaves_a_users_own_files(folder):
    old = taken_on(folder, -30)
    taken_on(folder, 0)
    own = [f"snapshots/{old}/notes.txt", "snapshots/holiday/edges.parquet"]
    for path in own:
        folder.write(path, b"mine")

    assert snapshots.prune(folder, NOW) == [old]
    assert folder.existing([*own, f"snapshots/{old}/edges.parquet"]) == set(own)


def test_a_snapshot_is_marked_complete_last(folder, monkeypatch):
    written = []
    monkeypatch.setattr(folder, "write", lambda path, content: written.append(path))

    taken_on(folder, 0)

    assert [path.endswith("_complete.json") for path in written] == [False, False, False, True]


def test_an_unfinished_snapshot_is_not_read(folder):
    with pytest.raises(PlayGraphError, match="never completed"):
        snapshots.describe(folder, taken_on(folder, 0, complete=False))


def test_a_snapshot_of_another_format_is_refused(folder):
    snapshot_id = taken_on(folder, 0)
    folder.write(f"snapshots/{snapshot_id}/_complete.json", json.dumps({"format": 2}).encode())

    with pytest.raises(PlayGraphError, match="has format 2, and this version reads 1"):
        snapshots.describe(folder, snapshot_id)


def test_a_damaged_table_is_refused(folder):
    snapshot = snapshots.describe(folder, taken_on(folder, 0))
    folder.write(f"snapshots/{snapshot.id}/edges.parquet", b"PAR1")

    with pytest.raises(PlayGraphError, match=r"damaged edges\.parquet"):
        snapshots.load(folder, snapshot)
