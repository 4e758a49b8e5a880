"""Damage a derived value, see a check fail, follow its cure, and get the model's graph back."""

import pytest

from playgraph_dagster.checks.repairs import REPAIR
from playgraph_dagster.clock import utc_now
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.checks.whole_graph import check_graph
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.upkeep import repair
from tests.support.old_purchases import write_the_old_way
from tests.support.play_model import day, query
from tests.support.purchase_model import assert_purchases_are, line, stored_purchases

NOW = day(100)
LONG_AGO = "datetime('2001-01-01T00:00:00Z')"
# With the pattern that finds it, from a user `u` who has a product `p` to themselves.
DERIVED = {
    "(u)-[x:PURCHASED]->()": {
        "times": "7",
        "last": LONG_AGO,
        "avg_interval_days": "9.0",
        "repurchase_likelihood": "0.0",
    },
    "(u)-[x:SHOPS_AT]->()": {"frequency": "9", "last_visit": LONG_AGO},
    "(u)-[x:SHOPS_IN]->()": {"purchase_count": "7"},
    "(p)-->(x:Category)": {"product_count": "7", "name": "'Wrong'"},
    "(u)-->(x:Community)": {
        "member_count": "7",
        "name": "'Wrong'",
        "primary_category": "'Wrong'",
        "zip_code": "'9'",
    },
}
DAMAGES = [
    *(
        f"MATCH {pattern} SET x.{name} = {value}"
        for pattern, properties in DERIVED.items()
        for name, wrong in properties.items()
        for value in (wrong, "null", "[true]")
    ),
    *(
        f"MATCH ({start})-[x:{kind}]->(end) {change}"
        for start, kind in [
            ("u", "SHOPS_AT"),
            ("u", "SHOPS_IN"),
            ("u", "MEMBER_OF"),
            ("p", "IN_CATEGORY"),
        ]
        for change in ("DELETE x", f"CREATE ({start})-[y:{kind}]->(end) SET y = properties(x)")
    ),
    "CREATE (u)-[twin:PURCHASED]->(p) SET twin = properties(r)",
    "SET r.timestamps = r.timestamps[1..] + r.timestamps[0],"
    " r.receipt_ids = r.receipt_ids[1..] + r.receipt_ids[0]",
]
THREE = [line(n, n, store_name="Aldi") for n in range(3)]


@pytest.fixture
def owner(monkeypatch):
    monkeypatch.setenv("PLAYGRAPH_OWNS_PURCHASES", "true")


def failures(graph):
    return [c for c in check_graph(graph, PurchaseSettings.load(), NOW) if not c.passed]


def repaired(graph):
    return repair.repair(graph, PurchaseSettings.load(), clock=lambda: NOW)


def test_every_derived_value_is_blamed_and_then_repaired(graph):
    ids = [f"case{number:02}" for number in range(len(DAMAGES))]
    items = [
        line(n, n, item, id, category=id, store_name="Aldi", zip_code="1")
        for item, id in enumerate(ids)
        for n in range(52)
    ]
    writer.write(graph, items, NOW)
    assert failures(graph) == []
    for id, damage in zip(ids, DAMAGES, strict=True):
        query(graph, "MATCH (u:User {user_id: $id})-[r:PURCHASED]->(p) " + damage, id=id)
    found = failures(graph)
    blamed = str([check.offenders for check in found])
    assert [damage for id, damage in zip(ids, DAMAGES, strict=True) if id not in blamed] == []
    assert all(check.cure.startswith(REPAIR) for check in found)

    assert repaired(graph).left.rows() == []

    assert failures(graph) == []
    assert_purchases_are(graph, items, NOW)


def test_adoption_does_not_take_damage_for_inherited_history(graph, cli, owner):
    writer.write(graph, THREE, utc_now())
    query(
        graph, "MATCH (u)-[r:PURCHASED]->(), (u)-[s:SHOPS_AT]->() SET r.times = 7, s.frequency = 9"
    )

    cli("purchases", "adopt")

    assert cli("check").exit_code == 1
    assert cli("repair", "--yes", "--accept-loss").exit_code == 0
    assert stored_purchases(graph)["SHOPS_AT"]["u1", "RET_Aldi"]["frequency"] == 3
    assert cli("check").exit_code == 0


def test_inherited_visits_are_kept_exactly(graph, cli, owner):
    write_the_old_way(graph, THREE)
    writer.write(graph, [line("ours", 1, store_name="Aldi")], NOW)
    query(graph, f"MATCH ()-[s:SHOPS_AT]->() SET s.frequency = 2, s.last_visit = {LONG_AGO}")
    cli("purchases", "adopt")
    assert "visit_counts" in {check.name for check in failures(graph)}

    repaired(graph)

    shops_at = stored_purchases(graph)["SHOPS_AT"]["u1", "RET_Aldi"]
    assert shops_at == {"frequency": 4, "last_visit": day(2)}


def test_purchases_that_the_old_arrays_do_not_list_outlive_a_repair(graph, owner):
    write_the_old_way(graph, [line("kept", 10)])
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.times = 5, r.avg_interval_days = 2.0")
    writer.write(graph, [line("a", 12)], NOW)
    before = stored_purchases(graph)
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.avg_interval_days = 9.0")

    assert repaired(graph).counts() == {"found": 1, "left": 0}
    assert stored_purchases(graph) == before


def test_uneven_arrays_are_listed_and_the_rest_of_that_user_is_repaired(graph, cli):
    writer.write(graph, THREE, utc_now())
    query(
        graph,
        "MATCH ()<-[r:PURCHASED]-()-[s:SHOPS_AT]->() SET r.receipt_ids = ['0'], s.frequency = 1",
    )

    result = cli("repair", "--yes", "--json")

    assert (result.exit_code, "docs/checks.md" in result.stderr) == (1, True)
    assert [row["problem"] for row in result.json["purchases"]["not_derived"]] == [
        "the arrays differ in length"
    ]
    query(graph, "MATCH ()-[r:PURCHASED]->() SET r.receipt_ids = ['0', '1', '2']")
    assert cli("repair", "--yes").exit_code == 0
    assert_purchases_are(graph, THREE, utc_now())


def test_another_services_purchases_are_left_alone_until_the_hand_over(graph, cli):
    write_the_old_way(graph, THREE)
    before = stored_purchases(graph)

    result = cli("repair", "--yes")

    assert (result.exit_code, "PLAYGRAPH_OWNS_PURCHASES" in result.stderr) == (0, True)
    assert stored_purchases(graph) == before
