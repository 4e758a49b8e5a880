import json
import subprocess
import sys
from pathlib import Path

import pytest

import playgraph_dagster
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.records import build as building
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.plan import STEPS, TOTALS
from playgraph_dagster.snapshots.marker import Totals
from tests.support.played import day, install, milestones
from tests.support.records import build_of, published, save_snapshot

EVENTS = [
    install("ann-1", "chess", -9, expires=-2),
    *milestones("ann-1", "chess", -8, -7),
    *milestones("bob-2", "chess", -6),
    *milestones("bob-2", "go", -5, -4),
]


@pytest.fixture
def _no_plots(monkeypatch):
    """Drawing takes a second, and these tests are not about the report."""
    monkeypatch.setattr(building, "report_page", lambda *_, **__: "<p>")


def staged(outputs, snapshot, **settings):
    build = build_of(outputs, snapshot, **settings)
    for step in STEPS:
        assert build.stage(step.name).check.passed
    return build


def test_the_same_snapshot_gives_the_same_bytes_in_another_process_and_in_a_bucket(
    bucket, tmp_path, monkeypatch
):
    folder = open_records(str(tmp_path / "out"))
    snapshot = save_snapshot(folder, EVENTS)
    script = f"""
from playgraph_dagster.records.build import *
outputs = layout.open_records("out")
from playgraph_dagster.snapshots.marker import describe
build_records(outputs, describe(outputs, "{snapshot.id}"), RecordsSettings(), False, str)
"""
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    monkeypatch.setenv("PYTHONPATH", str(Path(playgraph_dagster.__file__).parents[1]))
    (tmp_path / "matplotlibrc").write_text("font.size: 20\nfigure.facecolor: red\n")
    subprocess.run([sys.executable, "-c", script], check=True)
    (tmp_path / "matplotlibrc").unlink()

    staged(bucket, save_snapshot(bucket, EVENTS)).publish()

    assert published(bucket) == published(folder)
    assert bucket.read("_manifest.json") == folder.read("_manifest.json")


@pytest.mark.usefixtures("_no_plots")
def test_turning_player_files_off_removes_them_and_leaves_ids_only_in_the_lists(folder):
    snapshot = save_snapshot(folder, EVENTS)
    staged(folder, snapshot).publish()
    assert len(folder.files_under("player") + folder.files_under("ttm")) == 6

    staged(folder, snapshot, records_player_files=False).publish()

    assert folder.existing(["player", "ttm"]) == set()
    assert b"ann-1" not in folder.read("_manifest.json")
    naming = [path for path, content in published(folder).items() if b"ann-1" in content]
    assert naming == ["ALL.json", "meta/chess.json", "standings/chess.json"]
    assert len(folder.files_under(f"snapshots/{snapshot.id}/staged")) == len(STEPS)


@pytest.mark.usefixtures("_no_plots")
def test_files_staged_under_other_settings_are_not_published(folder):
    snapshot = save_snapshot(folder, EVENTS)
    staged(folder, snapshot)

    with pytest.raises(PlayGraphError, match="records step has not been built"):
        build_of(folder, snapshot, records_player_files=False).publish()


@pytest.mark.usefixtures("_no_plots")
def test_of_two_overlapping_builds_the_older_does_not_replace_the_newer(outputs):
    older = staged(outputs, save_snapshot(outputs, EVENTS[:3], day(-1)))
    newer = staged(outputs, save_snapshot(outputs, EVENTS))
    newer.publish()

    with pytest.raises(PlayGraphError, match="already holds the newer"):
        older.publish()

    assert json.loads(published(outputs)["_summary.json"])["players"] == 2


@pytest.mark.parametrize("step", [step.name for step in STEPS if step.check is TOTALS])
def test_a_step_whose_totals_are_not_the_snapshots_fails_its_check_and_stages_nothing(folder, step):
    snapshot = save_snapshot(folder, EVENTS)
    snapshot.totals = Totals(players=3, pairs=4, pairs_with_milestones=4, milestones=9, points=1)

    check = build_of(folder, snapshot).stage(step).check

    assert not check.passed
    assert folder.files_under(f"snapshots/{snapshot.id}/staged") == []


def test_a_lost_file_is_named_by_the_check_even_in_large_lists(folder, monkeypatch):
    def all_but_go(*arguments, write=building.record_files, **options):
        return (file for file in write(*arguments, **options) if file.path != "meta/go.json")

    monkeypatch.setattr(building, "record_files", all_but_go)

    check = build_of(folder, save_snapshot(folder, EVENTS)).stage("records").check

    assert [tuple(row.values()) for row in check.offenders] == [
        ("meta/*.json", "pairs", 2, 3),
        ("meta/*.json", "milestones", 3, 5),
        ("meta/*.json", "points", 30, 50),
    ]
