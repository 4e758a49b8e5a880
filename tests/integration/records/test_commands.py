from dataclasses import replace
from pathlib import Path

import pytest
from neo4j.time import DateTime

from playgraph_dagster.clock import iso
from playgraph_dagster.play import writer
from playgraph_dagster.records import build
from playgraph_dagster.records.layout import file_stem, open_records
from tests.support.played import NOW, day, install, milestone, milestones
from tests.support.records import documents, published

EDGES = """MATCH (u:User)-[r:PLAYS]->(g:Game)
RETURN r {.*, user_id: u.user_id, app_id: g.app_id, app_name: g.app_name} AS edge
ORDER BY u.user_id, g.app_id"""


@pytest.fixture
def run_build(cli):
    return lambda at=NOW: cli("records", "build", "--out", "out", "--at", iso(at), "--json")


@pytest.fixture
def _no_plots(monkeypatch):
    """Drawing takes a second, and these tests are not about the report."""
    monkeypatch.setattr(build, "report_page", lambda *_, **__: "<p>")


def as_json(value):
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, float):
        return pytest.approx(value)
    return iso(value.to_native()) if isinstance(value, DateTime) else value


def test_an_empty_graph_builds_valid_empty_output(graph, run_build):
    assert run_build().json["players"] == 0

    files = documents(open_records("out"))
    assert files.pop("ALL.json") == []
    assert {path: file.get("games") for path, file in files.items()} == {
        "_summary.json": [],
        "forecasts/scorecard.json": None,
        "mvtimes.json": None,
        "ops/campaigns.json": None,
        "ops/funnel.json": [],
        "recommendations/affinity.json": [],
        "recommendations/cooccur.json": [],
    }
    assert files["mvtimes.json"]["weekday_hour"] == [[0] * 24] * 7
    assert "No two games share" in Path("out/ops/report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("_no_plots")
def test_each_record_is_the_graphs_own_edge(graph, run_build):
    tied = milestone("tied", "go", -1)
    events = [
        install("capped", "chess", -70, expires=900_000, app_name="Chess"),
        *milestones("capped", "chess", *range(-60, 0)),
        install("done", "chess", -9, expires=5),
        milestone("done", "chess", -3, completed=True),
        install("late", "chess", -9, expires=-5),
        milestone("late", "chess", -3, completed=True),
        install("lapsed", "go", -9, expires=-1),
        milestone("reinstalled", "go", -9),
        install("reinstalled", "go", -2),
        milestone("solo", "go", -4, completed=True),
        install("tied", "go", -1),
        *(replace(tied, transaction_id=id_) for id_ in ("a", "z", "\uff5e", "\U0001f3b2")),
    ]
    writer.write(graph, events, NOW)

    run_build()

    records = documents(open_records("out"))["ALL.json"]
    assert [{k: v for k, v in record.items() if v is not None} for record in records] == [
        {k: as_json(v) for k, v in row["edge"].items() if v is not None and k[0] != "_"}
        for row in graph.driver.execute_query(EDGES).records
    ]


@pytest.mark.usefixtures("_no_plots")
def test_awkward_ids_get_files_of_their_own_inside_the_output(graph, run_build, tmp_path):
    ids = ["../x", "a/b", "bob", "Bob", "bob-summary", "é" * 256]
    writer.write(graph, [milestone(id_, id_, -1) for id_ in ids], NOW)

    run_build()

    files = documents(open_records("out"))
    assert {path.name for path in tmp_path.iterdir()} == {"out", ".playgraph"}
    for id_ in ids:
        assert files[f"player/{file_stem(id_)}.json"][0]["user_id"] == id_
        assert files[f"player/{file_stem(id_)}-summary.json"]["user_id"] == id_
        assert files[f"meta/{file_stem(id_)}.json"][0]["app_id"] == id_


@pytest.mark.usefixtures("_no_plots")
def test_an_earlier_moment_replaces_a_later_and_says_what_it_left_out(graph, run_build):
    writer.write(graph, [milestone("ann", "go", -5), milestone("bob", "go", -1)], NOW)
    run_build()

    result = run_build(day(-3))

    assert (result.json["players"], "in no figure: 1" in result.stderr) == (1, True)
    assert open_records("out").files_under("ttm") == ["ttm/ann.json"]


@pytest.mark.usefixtures("_no_plots")
def test_failing_builds_leave_the_last_good_output_and_its_snapshot(graph, run_build, monkeypatch):
    writer.write(graph, [milestone("ann", "go", -40)], NOW)
    good = run_build(day(-30)).json["snapshot"]
    before = published(open_records("out"))
    writer.write(graph, [milestone("bob", "go", -25)], NOW)
    monkeypatch.setattr(build, "standings_files", lambda history: [])

    results = [run_build(day(-20)), run_build()]

    assert [result.exit_code for result in results] == [2, 2]
    assert "standings/*.json hold 0 pairs, not 2" in results[0].stderr
    assert published(open_records("out")) == before
    kept = sorted(path.name for path in Path("out/snapshots").glob("2*"))
    assert (kept[0], len(kept)) == (good, 2)


def test_a_build_without_an_output_names_the_setting(cli):
    result = cli("records", "build")

    assert (result.exit_code, "PLAYGRAPH_RECORDS_OUT" in result.stderr) == (2, True)
