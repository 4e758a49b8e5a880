import os

import dagster as dg
import pytest

from playgraph_dagster.definitions import defs
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.insights import reads
from playgraph_dagster.insights.affinity import storing
from playgraph_dagster.play import writer
from playgraph_dagster.records.layout import open_records
from tests.support.bought import product_id, write_as_another_service
from tests.support.market import EVENTS, ITEMS, write_market
from tests.support.play_model import query
from tests.support.played import NOW, day
from tests.support.records import build_of, documents, take

TEA = product_id("<b>Tea</b>")


def build(graph):
    outputs = open_records("out")
    built = build_of(outputs, take(graph, outputs)[0])
    assert built.stage("affinity").check.passed
    built.store_affinity(graph)


def test_the_read_has_each_kind_of_finding_or_says_why_there_is_none(graph, cli):
    write_market(graph)
    assert "not been computed" in cli("query", "affinity", "--game", "chess").stderr
    build(graph)

    rows = cli("query", "affinity", "--game", "CHESS", "--json").json

    assert [(r["kind"], r["product_id"] or r["category_id"] or r["retailer_id"]) for r in rows] == [
        ("category", "CAT_drinks"),
        ("product", TEA),
        ("retailer", "RET_Teashop"),
    ]
    counts = ("lift", "player_buyers", "players", "other_buyers", "other_shoppers", "at")
    assert [rows[1][name] for name in counts] == [15.0, 30, 40, 4, 80, "2026-06-01T00:00:00.000Z"]
    only = cli("query", "affinity", "--game", "chess", "--kind", "retailer", "--json").json
    assert only == rows[2:]
    for game, note in (("go", "Nothing stood out"), ("tiny", "too few players"), ("x", "No game")):
        result = cli("query", "affinity", "--game", game, "--json")
        assert (result.exit_code, result.json, note in result.stderr) == (0, [], True)
    assert "as a product" in cli("query", "affinity", "--game", "go", "--kind", "product").stderr


def test_another_services_twins_are_one_product(graph):
    writer.write(graph, EVENTS, NOW)
    write_as_another_service(graph, [item for item in ITEMS if item.user_id[-1] in "02468"])
    odd = [item for item in ITEMS if item.user_id[-1] in "13579"]
    write_as_another_service(graph, odd, stored_id=str)
    build(graph)

    rows = reads.affinity(graph, "chess", ReadOptions()).rows

    assert [(row.product_id, row.player_buyers) for row in rows if row.product_id] == [(TEA, 30)]
    assert [row.retailer_id for row in rows if row.retailer_id] == ["RET_Teashop"]


def test_a_build_for_a_past_moment_writes_only_its_files_and_the_report_shows_them(graph, cli):
    write_market(graph)

    assert cli("records", "build", "--out", "out", "--at", "2026-06-01").exit_code == 0

    assert query(graph, "MATCH (a:Affinity) RETURN a") == []
    files = documents(outputs := open_records("out"))
    chess = files["affinity/chess.json"]
    assert (chess["players_ever"], chess["players"], chess["finding_count"]) == (60, 40, 3)
    assert files["recommendations/affinity.json"]["games"][0]["findings"] == chess["findings"]
    page = outputs.read("ops/report.html").decode()
    assert "&lt;b&gt;Tea&lt;/b&gt;" in page
    assert "5.7 to 39.6" in page
    assert cli("records", "build", "--out", "out").exit_code == 0
    assert "too few players" in cli("query", "affinity", "--game", "chess").stderr


def test_the_asset_writes_to_the_graph_and_shows_the_strongest(graph):
    write_market(graph)
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    take(graph, open_records("out"))

    result = defs.resolve_job_def("build_daily_records").execute_in_process(
        asset_selection=[dg.AssetKey("daily_affinity")]
    )

    (made,) = result.asset_materializations_for_node("daily_affinity")
    assert (made.metadata["findings"].value, made.metadata["games_with_findings"].value) == (3, 1)
    assert len(reads.affinity(graph, "chess", ReadOptions()).rows) == 3


def test_a_reader_sees_one_whole_build_whatever_happens_to_the_next(graph, monkeypatch):
    monkeypatch.setattr(storing, "BATCH_SIZE", 2)
    writer.write(graph, EVENTS[:1], NOW)

    def games(lift, then=lambda: None):
        counts = {"app_name": None, "players": 1, "other_shoppers": 1}
        yield {"app_id": "chess", **counts, "findings": [{"kind": "product", "lift": lift}] * 5}
        then()

    def lifts():
        return [row.lift for row in reads.affinity(graph, "chess", ReadOptions()).rows]

    seen = []
    storing.store(graph, day(0), games(2))
    with pytest.raises(ZeroDivisionError):
        storing.store(graph, day(1), games(3, lambda: 1 / 0))
    storing.store(graph, day(1), games(4, lambda: seen.append(lifts())))
    assert not storing.store(graph, day(0), games(5))
    with pytest.raises(PlayGraphError, match="Another build"):
        storing.store(graph, day(3), games(6, lambda: storing.store(graph, day(2), games(7))))

    assert (seen, lifts()) == ([[2] * 5], [7] * 5)
    assert query(graph, "MATCH (a:Affinity) RETURN count(a) AS n") == [{"n": 12}]
