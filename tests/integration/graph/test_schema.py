from concurrent.futures import ThreadPoolExecutor

import pytest

from playgraph_dagster.graph import schema, statements
from tests.support.existing_graph import create_plain_indexes, index_names
from tests.support.play_model import query


def test_writers_that_start_together_create_the_schema_and_record_the_format(bare_graph):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(schema.ensure, [bare_graph] * 3))

    assert schema.plan(bare_graph) == []
    assert query(bare_graph, "MATCH (m:PlayGraphMeta) RETURN m") == [
        {"m": {"name": "format", "version": 3}}
    ]


def test_a_plain_index_is_replaced_only_when_asked(bare_graph, cli):
    create_plain_indexes(bare_graph)
    query(bare_graph, "CREATE (:User {user_id: 'u'})-[:PURCHASED]->(:Product {product_id: 'p'})")
    theirs = index_names(bare_graph)

    with pytest.raises(schema.SchemaError, match=r"user_id_idx.*schema apply --replace-indexes"):
        schema.ensure(bare_graph)
    refused = cli("schema", "apply")
    rehearsed = cli("schema", "apply", "--replace-indexes", "--dry-run", "--json")

    assert refused.exit_code == 2
    assert "user_id_idx" in refused.stdout
    assert "--replace-indexes" in refused.stderr
    assert [row["drop"] for row in rehearsed.json if row["drop"]] == ["user_id_idx"]
    assert index_names(bare_graph) == theirs

    assert cli("schema", "apply", "--replace-indexes").exit_code == 0
    assert theirs - index_names(bare_graph) == {"user_id_idx"}
    assert cli("schema", "apply", "--json").json == []


def test_duplicate_users_are_listed_and_nothing_changes(bare_graph, cli):
    query(bare_graph, "CREATE INDEX user_id_idx FOR (u:User) ON (u.user_id)")
    query(bare_graph, "UNWIND ['a', 'b', 'b', 'c', 'c', 'c'] AS id CREATE (:User {user_id: id})")

    result = cli("schema", "apply", "--replace-indexes", "--json")

    assert result.exit_code == 2
    assert [(row["value"], row["copies"]) for row in result.json] == [("b", 2), ("c", 3)]
    assert index_names(bare_graph) == {"user_id_idx"}


@pytest.mark.parametrize(("label", "key"), [("User", "user_id"), ("Game", "app_id")])
def test_the_plain_index_returns_if_a_duplicate_appears_meanwhile(bare_graph, label, key):
    query(bare_graph, f"CREATE INDEX `their index` FOR (n:{label}) ON (n.{key})")
    changes = [change for change in schema.plan(bare_graph) if change.replaces]
    query(bare_graph, f"UNWIND [1, 2] AS n CREATE (:{label} {{{key}: 'twin'}})")

    with pytest.raises(schema.SchemaError, match="could not be created"):
        schema.apply(bare_graph, changes)

    assert index_names(bare_graph) == {"their index"}


def test_a_writer_does_not_start_on_duplicated_users(bare_graph):
    query(bare_graph, "UNWIND [1, 2] AS n CREATE (:User {user_id: 'twin'})")

    with pytest.raises(schema.SchemaError, match=r"'twin'.*merge-duplicates"):
        schema.ensure(bare_graph)


def test_a_constraint_under_another_name_serves(bare_graph):
    query(bare_graph, "CREATE CONSTRAINT theirs FOR (u:User) REQUIRE u.user_id IS UNIQUE")

    assert "user_id" not in {change.rule.name for change in schema.plan(bare_graph)}


def test_a_name_in_use_for_something_else_is_not_taken_for_success(bare_graph):
    query(bare_graph, "CREATE CONSTRAINT playgraph_meta_name FOR (x:Other) REQUIRE x.id IS UNIQUE")

    with pytest.raises(schema.SchemaError, match="Something else is named playgraph_meta_name"):
        schema.ensure(bare_graph)


def test_a_graph_in_a_newer_format_is_refused(graph):
    query(graph, "MATCH (m:PlayGraphMeta {name: 'format'}) SET m.version = 99")
    try:
        with pytest.raises(schema.SchemaError, match="format 99"):
            schema.ensure(graph)
    finally:
        query(graph, "MATCH (m:PlayGraphMeta {name: 'format'}) SET m.version = 2")


def test_the_index_that_an_interrupted_constraint_leaves_is_replaced_when_asked(bare_graph, cli):
    query(bare_graph, "CREATE INDEX playgraph_user_id FOR (u:User) ON (u.user_id)")

    with pytest.raises(schema.SchemaError, match=r"^An interrupted build.*--replace-indexes"):
        schema.ensure(bare_graph)

    assert "--replace-indexes" in cli("schema", "apply").stderr
    assert cli("schema", "apply", "--replace-indexes").exit_code == 0
    assert schema.plan(bare_graph) == []


@pytest.mark.parametrize("statement", ["schema/duplicates/user_id", "adoption/duplicates"])
def test_the_search_for_duplicates_does_not_hold_every_user_in_memory(bare_graph, statement):
    create_plain_indexes(bare_graph)
    query(bare_graph, "UNWIND range(1, 30000) AS n CREATE (:User {user_id: 'user' + n})")
    query(bare_graph, "CALL db.awaitIndexes()")
    text = statements.statement(statement).replace("CYPHER 5", "CYPHER 5 PROFILE")

    profile = bare_graph.driver.execute_query(text, limit=100).summary.profile

    assert profile["args"]["GlobalMemory"] < 300_000
