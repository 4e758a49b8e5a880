import csv
import json
import os
import re
from pathlib import Path
from shutil import rmtree

import pyarrow.parquet as pq
import pytest
from dagster import AssetKey

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.operations import daily_lists
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.asking import newest
from tests.support.bought import product_id, purchases
from tests.support.corrected import erase, traces_of
from tests.support.play_model import reverse
from tests.support.played import NOW, install, milestone, milestones
from tests.support.records import take

CROWD = [f"crowd-{n}" for n in range(400)]
EVENTS = [
    *milestones("lapsed", "chess", -60, -40, app_name="Chess"),
    milestone("lapsed", "chess", 2),  # After the snapshot's moment.
    milestone("=shops", "chess", -31, 900),
    milestone("switched", "chess", -50),
    milestone("switched", "chess-ios", -2, 30, app_name="Chess"),
    *(install("keen", game, -9, expires=on) for game, on in (("chess", 5), ("go", 2))),
    *milestones("keen", "chess", -8, -1, points=20),
    install("idle", "go", -9, expires=3, app_name="Go"),
    install("later", "go", -9, expires=30),
    install("done", "go", -9, expires=3),
    milestone("done", "go", -8, 0, completed=True),
    milestone("fraud", "go", -1, 9_000),
    reverse("t-1", NOW, "fraud", "go"),
    *(install(user, "crowded", -70) for user in CROWD),
]
ITEMS = [
    *purchases("=shops", "Tea", -30, -20, -10, category="Tea, Coffee", store="Target"),
    *purchases("=shops", "Rice", -40, -39, store="Aldi"),
    *purchases("lapsed", "Rice", -200, -100, store="Target"),
    *purchases("buyer", "Tea", -5, 1, category="Tea, Coffee"),
    *purchases("drinker", "Lager", -3, -2, category="Beer & Wine"),
]
CROWDED = ("lapsed-players", "--param", "game=crowded", "--param", "days=1")


@pytest.fixture
def world(graph):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    writer.write(graph, EVENTS, NOW)
    purchase_writer.write(graph, ITEMS, NOW)
    take(graph, open_records("out"))
    return graph


def run(cli, name, *params):
    return cli("audience", name, *(word for p in params for word in ("--param", p)), "--json")


def users_in(path):
    with Path(path).open(newline="") as file:
        return [row["user_id"] for row in csv.DictReader(file)]


def test_each_audience_has_the_users_it_promises_in_order(world, cli):
    for name, params, users in [
        ("lapsed-players", ["game=Chess", "days=30"], ["=shops", "lapsed"]),
        ("lapsed-players", ["game=chess", "days=30"], ["=shops", "lapsed", "switched"]),
        ("lapsed-players", ["game=Chess", "days=30", "retailer=target"], ["=shops"]),
        ("lapsed-players", ["game=Chess", "days=30", "retailer=Aldi", "shopped_days=7"], []),
        ("expiring-offers", ["days=7"], ["keen", "idle"]),
        ("expiring-offers", ["days=2", "game=Go"], ["keen"]),
        ("expiring-offers", ["days=7", "min_points=40", "min_milestones=2"], ["keen"]),
        ("expiring-offers", ["days=7", "min_milestones=3"], []),
        ("top-earners", ["days=30", "count=9"], ["keen", "switched"]),
        ("top-earners", ["days=35", "count=2"], ["=shops", "keen"]),
        ("top-earners", ["days=5", "count=9", "game=Chess"], ["switched", "keen"]),
        ("buyers-not-playing", ["category=tea, coffee"], ["buyer"]),
        ("buyers-not-playing", ["category=Pantry,Beer & Wine", "game=Go"], ["drinker", "=shops"]),
        ("buyers-not-playing", ["category=Pantry", "category=CAT_beer_wine"], ["drinker"]),
        ("buyers-not-playing", [f"product={product_id('Tea')}", "shopped_days=4"], []),
        ("buyers-not-playing", ["product=tea", "game=Go"], ["buyer", "=shops"]),
        ("likely-repurchasers", [], ["=shops"]),
        ("likely-repurchasers", ["category=Beer & Wine"], []),
    ]:  # fmt: skip
        result = run(cli, name, *params)

        assert [row["user_id"] for row in result.json["first_rows"]] == users, (name, params)
        assert (result.json["users"], "hours old" in result.stderr) == (len(users), True)


def test_the_read_and_the_audience_leave_out_the_same_products(world, cli):
    shelf = {"Special": "BEERS/ALES", "Red 20s": "CIGARETTES", "Dry Gin": None, "Ginger": None}
    for name, category in shelf.items():
        purchase_writer.write(world, purchases(name, name, -2, -1, category=category), NOW)
    take(world, open_records("out"))

    def read(*more):
        return cli("query", "repurchase-candidates", "--at", "2026-06-01", "--json", *more)

    def both():
        live, rows = read().json, run(cli, "likely-repurchasers").json["first_rows"]
        listed = {(r["user_id"], r["product_id"]) for r in live if r["user_id"] != "buyer"}
        assert {(r["user_id"], id) for r in rows for id in r["candidates"].split()} == listed
        assert rows[0]["repurchase_likelihood"] in [r["repurchase_likelihood"] for r in live]
        return listed

    tea, rice = (("=shops", product_id(name)) for name in ("Tea", "Rice"))
    by_default = {tea, rice, ("Ginger", product_id("Ginger"))}
    assert both() == by_default
    assert read("--limit", "2").json == read().json[:2]
    assert "that you asked for" in run(cli, "likely-repurchasers", "category=Beer & Wine").stderr
    os.environ["PLAYGRAPH_EXCLUDED_CATEGORIES"] = "coffees, ginger"
    assert both() == {rice}
    os.environ["PLAYGRAPH_EXCLUDED_CATEGORIES"] = "[]"
    assert len(both()) == 7
    os.environ["PLAYGRAPH_EXCLUDED_CATEGORIES"] = "ginger, Pantri"
    for result in (read(), run(cli, "likely-repurchasers")):
        assert (result.exit_code, result.stdout) == (2, "")
        assert "has 'Pantri', which" in result.stderr
        assert "are 'Pantry'" in result.stderr
    in_cypher = world.read(
        "insights/repurchase_candidates_except",
        excluded=None,
        now=NOW,
        lookback_days=90,
        limit=99,
    )
    assert {
        (row["user_id"], row["product_id"]) for row in in_cypher if row["user_id"] != "buyer"
    } == by_default


def test_a_mistake_is_an_error_that_says_what_there_is(world, cli):
    for name, params, said in [
        ("lapsed", [], "There are lapsed-players"),
        ("lapsed-players", ["game=Ches", "days=1"], "The nearest are 'Chess'"),
        ("lapsed-players", ["game=') OR true --", "days=1"], "No game in the snapshot"),
        ("lapsed-players", ["game=go", "days=1", "retailer=Tarjet"], "The nearest are 'Target'"),
        ("lapsed-players", ["game=go"], "days is missing"),
        ("lapsed-players", ["game=go", "days=week"], "days is not a whole number"),
        ("lapsed-players", ["game=go", "days=1", "days=2"], "more than one value"),
        ("top-earners", ["day=1", "count=1"], "no parameter 'day'"),
        ("buyers-not-playing", [], "Give category or product"),
        ("buyers-not-playing", ["category=Pantry,Bear"], "'Bear'. The nearest are 'Beer & Wine'"),
    ]:
        result = run(cli, name, *params)

        assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
    assert "must end in .csv" in cli("audience", *CROWDED, "--save", "list.xlsx").stderr


def test_a_holdout_is_stable_and_apart_and_opt_outs_are_in_neither_file(world, cli):
    Path("no.csv").write_text("Email;User ID\r\na@b.c;crowd-1\r\n", encoding="utf-8-sig")
    more = ("--exclude", "no.csv", "--json")

    counts = cli("audience", *CROWDED, "--holdout", "25", "--save", "lists/a.csv", *more).json
    cli("audience", *CROWDED, "--holdout", "25", "--save", "b.parquet")
    cli("audience", *CROWDED, "--holdout", "50", "--save", "c.csv")
    cli("audience", *CROWDED, "--holdout", "25", "--campaign", "other", "--save", "d.csv")

    kept, held = users_in("lists/a.csv"), users_in("lists/a.holdout.csv")
    assert sorted([*kept, *held, "crowd-1"]) == sorted(CROWD)
    assert (counts["users"], counts["held_out"], counts["excluded"]) == (len(kept), len(held), 1)
    assert 75 < len(held) < 125
    assert set(pq.read_table("b.holdout.parquet")["user_id"].to_pylist()) - {"crowd-1"} == {*held}
    assert set(users_in("c.holdout.csv")) - {"crowd-1"} == set(held)
    assert len(set(held) & set(users_in("d.holdout.csv"))) < len(held) / 2


def test_a_list_of_ours_serves_as_opt_outs_and_one_that_matches_nobody_is_refused(world, cli):
    pantry = ("likely-repurchasers", "--param", "category=Pantry", "--json")
    cli("audience", *pantry, "--save", "mailed.csv")
    Path("emails.txt").write_text("a@example.com\n")

    assert cli("audience", *pantry, "--exclude", "mailed.csv").json["excluded"] == 1
    refused = cli("audience", *pantry, "--exclude", "emails.txt", "--save", "all.csv")
    assert (refused.exit_code, "Nobody in emails.txt" in refused.stderr) == (2, True)
    assert not Path("all.csv").exists()
    Path("quoted.txt").write_text("'Ginger'\n'idle'\n")
    assert cli("audience", *pantry, "--exclude", "quoted.txt").json["unmatched"] == 1


def test_a_build_saves_the_other_lists_when_one_fails_and_none_for_another_moment(world, cli):
    def wanted(game):
        return {"audience": "lapsed-players", "params": {"game": game, "days": 1}}

    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"typo": wanted("Ches"), "fine": wanted("go")})
    os.environ["PLAYGRAPH_RECORDS_PLAYER_FILES"] = "false"

    assert cli("records", "build", "--at", "2026-06-02", "--out", "past").exit_code == 0
    assert list(Path().glob("*/audiences")) == []
    built = cli("records", "build")
    assert (built.exit_code, "The list typo" in built.stderr) == (1, True)
    assert "idle" in users_in("out/audiences/fine.csv")


def test_cells_stay_text_and_an_empty_list_keeps_its_header(world, cli):
    cli("audience", "likely-repurchasers", "--param", "category=Pantry", "--save", "a.csv")
    cli("audience", "expiring-offers", "--param", "days=0", "--save", "b.csv")

    assert users_in("a.csv") == ["'=shops"]
    assert Path("b.csv").read_text().startswith("user_id,app_id,")


def test_an_opt_out_matches_as_a_spreadsheet_or_a_person_may_have_changed_it(world, cli):
    spelled = {
        "00815": "815",
        "4711": "'004711",
        "9a-bc": "9A-BC",
        "Upper": "upper\u200b",
        "1234567890123456": "1234567890123450",
        "2234567890123456": "2234567890123460",
        "09999999999999999999": "10000000000000000000",
        "barred": "barred|2026-01-01",
        "3234567890123451": "3234567890123451",
    }
    stay = ["3234567890123452", "8150", "auth0"]
    writer.write(world, [install(id, "odd", -9) for id in [*spelled, *stay, "auth0|7"]], NOW)
    take(world, open_records("out"))
    Path("no.txt").write_text("\n".join([*spelled.values(), "auth0|7", "buyer", "nobody"]))
    odd = ("audience", "lapsed-players", "--param", "game=odd", "--param", "days=1", "--json")

    result = cli(*odd, "--exclude", "no.txt")

    assert sorted(row["user_id"] for row in result.json["first_rows"]) == stay
    assert [result.json[count] for count in ("users", "excluded", "unmatched")] == [3, 10, 1]
    assert "Of the 12 ids in no.txt, 1 matched nobody" in result.stderr
    Path("empty.txt").touch()
    for unusable in ("empty.txt", "missing.txt", ""):
        assert cli(*odd, "--exclude", unusable, "--save", "a.csv").exit_code == 2
    assert not Path("a.csv").exists()


def test_an_audience_cannot_read_the_opt_outs_of_the_one_before(world, cli):
    Path("mine").mkdir()
    Path("mine/nosy.sql").write_text("SELECT table_name AS user_id FROM duckdb_tables()")
    Path("no.txt").write_text("keen\n")
    first = {"audience": "top-earners", "params": {"days": 1, "count": 1}, "exclude": "no.txt"}
    os.environ["PLAYGRAPH_AUDIENCES_FOLDER"] = "mine"
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"first": first, "nosy": {"audience": "nosy"}})
    outputs = open_records("out")

    with LocalUnlessSet() as connections:
        assert daily_lists.save_all(connections, outputs, newest(outputs, NOW), print) == []

    tables = {name for name in users_in("out/audiences/nosy.csv") if not name.startswith("no_")}
    assert tables == {"audience", "brands", "members", "snapshot", "twins"}


def test_a_user_erased_since_the_snapshot_is_in_nothing_that_sql_can_reach(world, cli):
    erase(world, "=shops", "buyer")

    result = run(cli, "top-earners", "days=35", "count=2")

    assert [row["user_id"] for row in result.json["first_rows"]] == ["keen", "switched"]
    shoppers = cli("sql", "SELECT DISTINCT user_id FROM visits ORDER BY 1", "--json").json
    assert shoppers == [{"user_id": "drinker"}, {"user_id": "lapsed"}]
    assert cli("sql", "SELECT count(*) AS n FROM visits", "--json").json == [{"n": 4}]
    names = [row["name"] for row in cli("sql", "SHOW ALL TABLES", "--json").json]
    everything = " UNION ALL ".join(
        f"SELECT t::TEXT FROM {name} t"
        for name in [*names, "duckdb_views()", "duckdb_tables()", "duckdb_settings()"]
    )
    for query in (
        everything,
        f"EXPLAIN ANALYZE {everything}",
        "FROM purchases WHERE if(user_id LIKE '%y%' OR user_id LIKE '=%', error(user_id), true)",
    ):
        shown = cli("sql", query, "--csv")
        assert shown.exit_code == 0, shown.stderr
        assert not re.search("=shops|buyer", shown.stdout + shown.stderr)


@pytest.mark.parametrize("fault", ["NEO4J_URI", "PLAYGRAPH_STAGING_URL", "a lost journal"])
def test_nothing_is_listed_when_it_is_not_certain_who_was_erased(world, cli, fault):
    erase(world, "keen")
    if not os.environ.pop(fault, None):
        rmtree(".playgraph")

    for result in (run(cli, "top-earners", "days=35", "count=2"), cli("sql", "FROM edges")):
        assert (result.exit_code, result.stdout) == (2, "")
        assert "Set NEO4J_URI, NEO4J_PASSWORD and PLAYGRAPH_STAGING_URL" in result.stderr


def test_a_users_own_audiences_are_listed_and_run_and_their_faults_named(world, cli):
    os.environ["PLAYGRAPH_AUDIENCES_FOLDER"] = "mine"
    Path("mine").mkdir()
    head = "-- Players of a game.\r\n-- $game (game, default Go): Which.\r\n"
    tail = "FROM plays WHERE list_contains($game, app_id) AND status = 'completed';\r\n"
    Path("mine/finishers.sql").write_text(f"{head}SELECT user_id {tail}", "utf-8-sig", newline="")

    listed = {row["name"]: row for row in cli("audience", "--json").json}

    assert len(listed) == 7
    assert [*listed["finishers"].values()] == ["finishers", "[game=Go]", "Players of a game."]
    assert run(cli, "finishers").json["first_rows"] == [{"user_id": "done"}]
    for text, said in [
        ("SELECT user_id FROM plays", "one row for each user"),
        ("SELECT 1", "a column user_id"),
        ("SELECT $who AS user_id", "$who"),
        ("-- $days (int)\nSELECT 1", "cannot be read"),
        ("SELECT * FROM read_text('mine/faulty.sql')", "Only the snapshot"),
    ]:
        Path("mine/faulty.sql").write_text(text)
        assert said in run(cli, "faulty").stderr
    os.environ["PLAYGRAPH_SQL_TIMEOUT_SECONDS"] = "0.001"
    Path("mine/endless.sql").write_text(
        "SELECT max(hash(range)) AS user_id FROM range(1e15::BIGINT)"
    )
    assert "more than 0.001 s" in run(cli, "endless").stderr
    assert run(cli, "likely-repurchasers").exit_code == 0


def test_a_configured_audience_is_an_asset_and_its_files_lose_an_erased_user(world, cli, instance):
    wanted = {"audience": "lapsed-players", "params": {"game": "crowded", "days": 1}, "holdout": 50}
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"winback": wanted, "dropped": wanted})
    job = build_definitions().resolve_job_def("build_daily_records")
    chosen = [key for key in job.asset_layer.selected_asset_keys if "audience" in key.path[0]]

    result = job.execute_in_process(instance=instance, asset_selection=chosen)

    assert job.asset_layer.get(chosen[0]).parent_keys > {AssetKey("daily_snapshot")}
    (made,) = result.asset_materializations_for_node("audience_winback")
    assert made.metadata["users"].value == len(users_in("out/audiences/winback.csv"))
    os.environ.update(PLAYGRAPH_AUDIENCES=json.dumps({"winback": wanted}))
    os.environ.update(PLAYGRAPH_RECORDS_PLAYER_FILES="false")
    erase(world, "crowd-399")
    assert cli("records", "build").exit_code == 0
    assert sum(len(users_in(path)) for path in Path("out/audiences").iterdir()) == 399
    assert traces_of("crowd-399", world) == []


def test_a_wrong_setting_is_named_by_a_run_and_stops_nothing_else(world, instance):
    os.environ["PLAYGRAPH_AUDIENCES"] = '{"Win Back": {}}'
    job = build_definitions().resolve_job_def("build_daily_records")

    result = job.execute_in_process(
        instance=instance,
        asset_selection=[AssetKey("audience_invalid_setting")],
        raise_on_error=False,
    )

    assert "PLAYGRAPH_AUDIENCES" in cause_of_failure(instance, result.run_id)
