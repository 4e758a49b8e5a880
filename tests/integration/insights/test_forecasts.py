import json
import os
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from playgraph_dagster.clock import DAY_MS
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import erase
from tests.support.habits import NOW_MS, as_play, as_purchases, events, habits, save_snapshot
from tests.support.records import build_of

HOUR = 1 / 24


@pytest.fixture
def outputs(graph):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    return open_records("out")


def listed(cli, name, *params):
    words = (word for param in params for word in ("--param", param))
    result = cli("audience", name, *words, "--save", "list.parquet")
    assert result.exit_code == 0, result.stderr
    return pd.read_parquet("list.parquet").set_index("user_id")


def view(cli, name):
    return pd.DataFrame(cli("sql", f"FROM {name}", "--json").json)


def test_likely_repurchasers_has_each_users_likeliest_product_that_is_due(outputs, cli):
    frame = pd.concat([habits(2), events(("just bought", "i1", -79, -10 / 1440))])
    tables = as_purchases(frame)
    tables["products"]["brand"] = tables["products"]["product_id"].map({"i3": "Acme"})
    save_snapshot(outputs, tables)

    rows = listed(cli, "likely-repurchasers")

    pairs = view(cli, "purchase_forecasts").merge(tables["purchased"])
    interval = (pairs["last"] - pairs["first"]) / (pairs["times"] - 1)
    due = pairs[NOW_MS - pairs["last"] >= interval / 2].sort_values("chance")
    best = due.groupby("user_id")[["product_id", "chance"]].last()
    assert rows[["product_id", "chance"]].to_dict() == best.to_dict()
    assert rows["chance"].is_monotonic_decreasing
    assert "just bought" in set(pairs["user_id"]) - set(rows.index)
    assert listed(cli, "likely-repurchasers", "count=7").equals(rows[:7])
    likely = listed(cli, "likely-repurchasers", "min_chance=30%")
    assert 0 < len(likely) == (rows["chance"] >= 0.3).sum() < len(rows)
    branded = listed(cli, "likely-repurchasers", "brand=acme")
    assert set(branded.index) == set(due[due["product_id"] == "i3"]["user_id"])


def test_a_product_is_left_out_if_its_twin_is_alcohol(outputs, cli):
    uuid, old = "00000000-0000-0000-0000-000000000001", "AAAAAAAAAAAAAAAAAAAAAQ=="
    tables = as_purchases(events(("ann", old, -9, -6), ("bob", uuid, -1), ("cat", "tea", -9, -6)))
    for column, wine in (("category", "Wine"), ("category_id", "CAT_wine")):
        tables["products"][column] = tables["products"]["product_id"].map({old: wine})
    save_snapshot(outputs, tables)

    assert listed(cli, "likely-repurchasers").index.tolist() == ["cat"]


def test_the_hour_is_the_users_own_where_they_have_many_visits(outputs, cli):
    def at(user, hour, visits):
        return (user, "tea", *(hour * HOUR - 5 - day for day in range(visits)))

    crowd = [at(f"crowd-{n}", 16.5 + n % 3, 9) for n in range(30)]
    rows = [at("owl", 23.5, 30), at("twice", 6.5, 2), at("dates only", 0, 40), *crowd]
    save_snapshot(outputs, as_purchases(events(*rows)))

    hours = listed(cli, "likely-repurchasers")["send_hour_utc"]

    assert hours[["owl", "twice", "dates only"]].tolist() == [23, 17, 17]


def test_about_to_lapse_has_the_recent_earners_who_are_unlikely_to_play(outputs, cli):
    tables = as_play(habits(3))
    save_snapshot(outputs, tables)
    chances, played = view(cli, "play_forecasts"), tables["milestones"]
    recent = played[played["timestamp"] >= NOW_MS - 14 * DAY_MS]

    def expected(chances, recent, max_chance):
        chance = 1 - (1 - chances.set_index("user_id")["chance"]).groupby("user_id").prod()
        points = recent.groupby("user_id")["points"].sum()
        return points[chance[points.index] <= max_chance].to_dict()

    rows = listed(cli, "about-to-lapse", "max_chance=0.9")

    assert rows["recent_points"].to_dict() == expected(chances, recent, 0.9) != {}
    assert rows["recent_points"].is_monotonic_decreasing
    richer = listed(cli, "about-to-lapse", "max_chance=0.9", "min_points=30")
    assert richer.equals(rows[rows["recent_points"] >= 30])
    in_game = (frame[frame["app_id"] == "i5"] for frame in (chances, recent))
    rows = listed(cli, "about-to-lapse", "game=i5")
    assert rows["recent_points"].to_dict() == expected(*in_game, 0.5) != {}


def test_the_views_are_the_same_saved_damaged_or_missing_and_have_no_erased_user(
    graph, outputs, cli
):
    frame = events(*((user, "tea", -6, -3) for user in ("ann", "bob")))
    snapshot = save_snapshot(outputs, as_purchases(frame) | as_play(frame))
    both = "SELECT user_id, chance FROM purchase_forecasts UNION ALL BY NAME FROM PLAY_FORECASTS"
    missing = cli("sql", both, "--json")
    build_of(outputs, snapshot).stage("forecasts")

    assert cli("sql", both, "--json").json == missing.json
    assert "There is no tested forecast of play" in missing.stderr
    assert "its chances are a guess" in " ".join(cli("audience", "about-to-lapse").stderr.split())
    damaged, emptied = Path("out/snapshots").glob("*/*_forecasts.parquet")
    damaged.write_bytes(damaged.read_bytes().replace(b"bob", b"rob", 1))
    emptied.write_bytes(b"")
    assert cli("sql", both, "--json").json == missing.json
    erase(graph, "bob")
    assert [row["user_id"] for row in cli("sql", both, "--json").json] == ["ann", "ann"]
    assert "Write out the name" in cli("sql", "FROM query_table('play_' || 'forecasts')").stderr


def test_the_asset_shows_its_scores_and_warns_after_a_week_that_was_far_off(outputs, instance):
    frame = habits(4)
    thinned = frame[(frame["ms"] < NOW_MS - 7 * DAY_MS) | (frame.index % 3 == 0)]
    snapshot = save_snapshot(outputs, as_purchases(thinned))
    daily = {"due": {"audience": "likely-repurchasers"}, "top": {"audience": "top-earners"}}
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps(daily)
    job = build_definitions().resolve_job_def("build_daily_records")

    result = job.execute_in_process(
        instance=instance, asset_selection=[key := dg.AssetKey("daily_forecasts")]
    )

    (check,) = result.get_asset_check_evaluations()
    assert (check.passed, check.severity.value, result.success) == (False, "WARN", True)
    shown = result.asset_materializations_for_node("daily_forecasts")[0].metadata
    week = build_of(outputs, snapshot).document("forecasts")["forecasts"]["purchases"]["last_week"]
    assert shown["purchases_auc_model"].value == week["rankings"]["model"]["auc"]
    assert shown["purchases_mean_chance"].value > 2 * shown["purchases_true_rate"].value
    assert "(data:image/png;base64," in shown["purchases_calibration"].value
    assert "were bought since; by" in shown["purchases"].value
    assert shown["play"].value.startswith("There is no forecast of play")
    assert job.asset_layer.get(key).child_keys & {
        dg.AssetKey(f"audience_{name}") for name in daily
    } == {dg.AssetKey("audience_due")}
