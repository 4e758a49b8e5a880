import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences import building, definitions
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.asking import open_snapshot
from tests.support.played import day, install, milestone
from tests.support.records import save_snapshot

EVENTS = [
    milestone("playing", "chess", -14),
    milestone("gone", "chess", -30),
    milestone("gone", "go", -20, 5, app_name="Go"),
    milestone("gone", "darts", 1),  # After the snapshot's moment.
    milestone("long gone", "chess", -31),
    milestone("moved", "chess", -15),
    milestone("moved", "darts", -3),
    install("moved", "go", -2, app_name="Go"),
    install("never chess", "darts", -16),
]


@pytest.fixture
def lapsed(tmp_path):
    outputs = open_records(str(tmp_path))
    snapshot, audience = save_snapshot(outputs, EVENTS), definitions.find("lapsed-players", None)

    def rows(**given):
        texts = {name: [str(value)] for name, value in given.items()}
        with open_snapshot(outputs, snapshot, 256, ()) as opened:
            building.build(opened, building.AudienceRequest(audience, texts, None))
            rows = (row for batch in opened.batches("FROM audience") for row in batch.to_pylist())
            return {row["user_id"]: row for row in rows}

    return rows


def test_a_row_shows_the_game_that_the_user_has_moved_to(lapsed):
    rows = lapsed(game="chess", days=14)

    assert [
        (user, r["total_points"], r["active_app_id"], r["active_app_name"], r["active_last_played"])
        for user, r in rows.items()
    ] == [
        ("moved", 10, "go", "Go", day(-2)),
        ("gone", 10, None, None, None),
        ("long gone", 10, None, None, None),
    ]


def test_without_a_game_it_lists_those_who_have_stopped_playing_any(lapsed):
    rows = lapsed(days=14)

    assert list(rows) == ["never chess", "gone", "long gone"]
    gone = [rows["gone"][name] for name in ("app_name", "last_played", "total_points")]
    assert gone == ["Go", day(-20), 15]


def test_the_upper_bound_leaves_out_those_idle_for_longer(lapsed):
    assert list(lapsed(game="chess", days=14, max_days=30)) == ["moved", "gone"]
    assert list(lapsed(days=14, max_days=19)) == ["never chess"]


@pytest.mark.parametrize("max_days", [0, 14])
def test_an_upper_bound_that_leaves_no_room_is_refused(lapsed, max_days):
    with pytest.raises(PlayGraphError, match=f"max_days is {max_days}, and must be more than days"):
        lapsed(days=14, max_days=max_days)
