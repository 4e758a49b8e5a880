"""Brands among the findings, and the reverse question: whose players favour an item."""

import os
from dataclasses import replace

import dagster as dg

from playgraph_dagster.definitions import defs
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.insights import reads
from playgraph_dagster.insights.affinity import storing
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records.layout import open_records
from tests.support.bought import product_id, purchases, write_as_another_service
from tests.support.market import EVENTS, ITEMS
from tests.support.old_purchases import stored_forms
from tests.support.play_model import query
from tests.support.played import NOW
from tests.support.records import take

TEA = product_id("<b>Tea</b>")
BRANDS = {"<b>Tea</b>": "Leaf & Co", "Milk": "Kellogg\u2019s", "Rice": None}
BRANDED = [replace(item, brand=BRANDS[item.name]) for item in ITEMS]


def games(graph, kind, item, **options):
    answer = reads.games_favouring(graph, kind, item, ReadOptions(**options))
    return [row.app_id for row in answer.rows] or answer.unknown or answer.note


def store(graph, **lifts):
    tea = {"kind": "product", "product_id": TEA, "name": "Old Name"}
    counts = {"app_name": None, "players": 50, "other_shoppers": 50}
    storing.store(
        graph,
        NOW,
        ({"app_id": id, **counts, "findings": [tea | {"lift": lifts[id]}]} for id in lifts),
    )


def test_each_kind_of_item_leads_to_the_games_or_says_why_not(graph, cli):
    writer.write(graph, EVENTS, NOW)
    purchase_writer.write(graph, BRANDED, NOW)
    assert "not been computed" in games(graph, "brand", "Leaf & Co")
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    take(graph, open_records("out"))
    result = defs.resolve_job_def("build_daily_records").execute_in_process(
        asset_selection=[dg.AssetKey("daily_affinity")]
    )

    (made,) = result.asset_materializations_for_node("daily_affinity")
    assert made.metadata["findings"].value == 4
    assert "Leaf" in str(made.metadata["strongest_of_each_game"])
    (found,) = cli("query", "affinity", "--game", "chess", "--kind", "brand", "--json").json
    assert (found["name"], found["brand_id"], found["lift"]) == ("Leaf & Co", "leaf & co", 15.0)
    del found["games"]
    reverse = cli("query", "affinity", "--brand", "LEAF  & CO", "--json").json
    assert reverse == [found | {"app_name": "Chess"}]
    for kind, items in {
        "product": [*stored_forms(TEA), TEA.upper(), "<B>tea</B>"],
        "category": ["CAT_drinks", "DRINKS!"],
        "retailer": ["RET_Teashop", "teashop"],
    }.items():
        assert [games(graph, kind, item) for item in items] == [["chess"]] * len(items)
        assert len(cli("query", "affinity", f"--{kind}", items[0], "--json").json) == 1
    for kind, item, why in [
        ("brand", "kellogg's", "No game's players stood out"),
        ("product", "milk", "No game's players stood out"),
        ("category", "CAT_dairy", "No game's players stood out"),
        ("retailer", "target", "No game's players stood out"),
        ("brand", "Leef", "name 'Leef'. The nearest are 'Leaf & Co', 'Kellogg\u2019s'."),
        ("brand", "Drinks", "No brand has"),
        ("brand", "ENRICHMENT_UNAVAILABLE", "stands for no brand"),
        ("category", "Uncategorized", "stands for no category"),
        ("product", "Mlik Rice", "The nearest are 'Rice'"),
        ("category", "Drunks", "The nearest are 'Drinks'"),
        ("retailer", "T", "No retailer has"),
    ]:
        assert why in games(graph, kind, item), item


def test_it_takes_one_question_at_a_time(graph, cli):
    for words in ("", "--game g --brand b", "--brand b --product p", "--brand b --kind product"):
        result = cli("query", "affinity", *words.split())
        assert result.exit_code == 2
        assert ("does not go with" if "kind" in words else "exactly one") in result.stderr


def test_only_the_latest_build_answers_also_under_another_name_or_form_of_id(graph):
    write_as_another_service(graph, purchases("u", "<b>Tea</b>", -1) + purchases("u", "Rice", -1))
    store(graph, gone=9)
    store(graph, low=2, high=5, middle=3)

    for item in (TEA, "old name", "<b>Tea</b>"):
        assert games(graph, "product", item) == ["high", "middle", "low"]
    cut = reads.games_favouring(graph, "product", TEA, ReadOptions(limit=2))
    assert ([row.lift for row in cut.rows], cut.is_cut) == ([5, 3], True)
    assert "No game's players stood out" in games(graph, "product", product_id("Rice"))


def test_findings_and_a_schema_from_before_brands_still_answer(graph):
    writer.write(graph, EVENTS[:1], NOW)
    purchase_writer.write(graph, purchases("u", "Rice", -1), NOW)
    store(graph, gone=9)
    store(graph, chess=2, high=5)
    for index in ("by_id", "by_name"):
        query(graph, f"DROP INDEX playgraph_affinity_{index}")
    assert games(graph, "product", "old name") == ["high", "chess"]
    query(graph, "MATCH (n:Affinity|PlayGraphMeta) REMOVE n._by_id, n._by_name, n.has_brands")

    for item in (TEA, "old name"):
        assert games(graph, "product", item) == ["high", "chess"]
    assert [row.lift for row in reads.affinity(graph, "chess", ReadOptions()).rows] == [2]
    note = reads.affinity(graph, "chess", ReadOptions(), kinds=["brand"]).note
    assert note == games(graph, "brand", "Acme")
    assert note.startswith("The latest build is from before PlayGraph tested brands. Run")
