import pytest

from playgraph_dagster.cli.connections import open_graph, open_queues
from playgraph_dagster.graph import schema
from playgraph_dagster.sources.messages import Message


def run(graph, query):
    return [record.data() for record in graph.driver.execute_query(query).records]


@pytest.mark.parametrize("_again", range(2))
def test_a_graph_starts_empty_with_our_schema_whatever_came_before(graph, _again):
    assert run(graph, "MATCH (u:User) RETURN u") == []
    assert run(graph, "SHOW INDEXES YIELD name WHERE name = 'left_behind'") == []
    assert schema.plan(graph) == []
    run(graph, "CREATE (:User {user_id: 'u1'})")
    run(graph, "CREATE INDEX left_behind FOR (n:Other) ON (n.x)")


def test_a_bare_graph_has_no_node_and_no_constraint(bare_graph):
    assert run(bare_graph, "MATCH (n) RETURN n") == []
    assert run(bare_graph, "SHOW CONSTRAINTS") == []


def test_commands_reach_the_fixtures(graph, queues):
    run(graph, "CREATE (:User {user_id: 'u1'})")
    queues.main.send([Message("hello")])

    with open_graph() as same:
        assert run(same, "MATCH (u:User) RETURN u.user_id AS id") == [{"id": "u1"}]
    assert open_queues().main.depth().waiting == 1
