"""What only a graph from another writer holds: twins under two ids, and duplicate nodes."""

import pytest

from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.insights import reads
from playgraph_dagster.play import writer
from playgraph_dagster.purchases.ids import to_uuid
from tests.support.bought import product_id, purchases, write_as_another_service
from tests.support.old_purchases import stored_forms
from tests.support.played import NOW, milestones

AT_NOW = ReadOptions(NOW)


@pytest.fixture(scope="module")
def _without_purchase_constraints(database, neo4j_settings):
    database.reset_bare()
    with Graph(neo4j_settings) as graph:
        yield graph


@pytest.fixture
def graph(_without_purchase_constraints):
    _without_purchase_constraints.driver.execute_query("MATCH (n) DETACH DELETE n")
    schema.ensure(_without_purchase_constraints)
    return _without_purchase_constraints


def test_every_read_turns_every_form_of_an_id_into_the_uuid_that_python_does(graph):
    forms = stored_forms("fbef0123-4567-89ab-cdef-fbff3e00a1b2")
    forms += ["sku-1", "a" * 22, "bm90IGEgdXVpZCBidXQgYXMgbG9uZyBhcyBvbmUgaXMgISEh"]
    expected = {f"u{n:02}": to_uuid(form) or form for n, form in enumerate(forms)}
    for user, form in zip(expected, forms, strict=True):
        writer.write(graph, milestones(user, "g", -2, -1), NOW)
        write_as_another_service(graph, purchases(user, "Tea", -9, -1), lambda _, form=form: form)

    for read in (reads.high_engagement, reads.repurchase_candidates):
        assert {row.user_id: row.product_id for row in read(graph, AT_NOW).rows} == expected
    for user, uuid in expected.items():
        assert reads.profile(graph, user, AT_NOW).rows[0].products[0].product_id == uuid


def test_twins_and_duplicates_multiply_neither_rows_nor_counts(graph):
    writer.write(graph, milestones("u", "g", -2, -1), NOW)
    write_as_another_service(graph, purchases("u", "Tea", -9, -5) + purchases("other", "Milk", -1))
    write_as_another_service(graph, purchases("u", "Tea", -5, -1), stored_id=str)
    graph.driver.execute_query("""
        MATCH (u {user_id: 'u'})-[r:PURCHASED|SHOPS_AT]->(n)
        FOREACH (_ IN CASE WHEN n:Product THEN [1] END |
          CREATE (u)-[copy:PURCHASED]->(m:Product) SET copy = properties(r), m = properties(n))
        FOREACH (_ IN CASE WHEN n:Retailer THEN [1] END |
          CREATE (u)-[copy:SHOPS_AT]->(m:Retailer) SET copy = properties(r), m = properties(n))
    """)

    (product,) = reads.profile(graph, "u", AT_NOW).rows[0].products
    (candidate,) = reads.repurchase_candidates(graph, AT_NOW).rows
    (engaged,) = reads.high_engagement(graph, AT_NOW).rows
    (visitor,) = reads.overlap(graph, "g", "Target", AT_NOW).rows

    assert {row.product_id for row in (product, candidate, engaged)} == {product_id("Tea")}
    assert (product.times, product.repurchase_likelihood) == (3, pytest.approx(5 / 6))
    assert visitor.frequency == 2


def test_many_copies_of_the_likeliest_purchase_crowd_out_no_other_candidate(graph):
    graph.driver.execute_query("DROP CONSTRAINT playgraph_user_id")
    for user, last in [("a", -1), ("b", -2), ("c", -3)]:
        write_as_another_service(graph, purchases(user, "Tea", -9, last))
    graph.driver.execute_query("""
        MATCH (u {user_id: 'a'})-[r:PURCHASED]->(p) UNWIND range(1, 20) AS n
        CREATE (:User {user_id: 'a'})-[copy:PURCHASED]->(m:Product)
        SET copy = properties(r), m = properties(p)
    """)

    answer = reads.repurchase_candidates(graph, ReadOptions(NOW, limit=2))

    assert ([row.user_id for row in answer.rows], answer.is_cut) == (["a", "b"], True)


def test_a_duplicated_users_profile_draws_on_every_copy(graph):
    graph.driver.execute_query("DROP CONSTRAINT playgraph_user_id")
    write_as_another_service(graph, purchases("u", "Tea", -1) + purchases("copy", "Milk", -2))
    graph.driver.execute_query("MATCH (u:User {user_id: 'copy'}) SET u.user_id = 'u'")

    (profile,) = reads.profile(graph, "u", AT_NOW).rows

    assert [product.name for product in profile.products] == ["Tea", "Milk"]
