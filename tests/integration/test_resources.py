"""Our resources, as a user's own assets and tests take them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.remote_representation.external_data import RepositorySnap
from neo4j.exceptions import ClientError

from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.guest import Neo4jResource, playgraph_definitions
from playgraph_dagster.play import writer
from tests.support.play_histories import milestones
from tests.support.play_model import NOW, query

PAGE = Path(__file__).parents[2] / "docs" / "guest.md"
EXAMPLE, ITS_TEST = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[-2:]


@pytest.fixture
def login(graph):
    """The graph's address and password, which the environment no longer has."""
    writer.write(graph, milestones(2) + milestones(1, "u2"), NOW)
    return {name: os.environ.pop(f"NEO4J_{name.upper()}") for name in ("uri", "password")}


@pytest.mark.parametrize("is_guest", [False, True])
def test_an_asset_of_the_users_runs_its_own_cypher_and_no_secret_is_stored(
    login, instance, is_guest
):
    if not is_guest:
        os.environ.update(NEO4J_URI=login["uri"], NEO4J_PASSWORD=login["password"])
    ours = playgraph_definitions(resources={"graph": login}) if is_guest else build_definitions()
    exec(EXAMPLE, example := {})
    merged = dg.Definitions.merge(ours, dg.Definitions(assets=[example["keen_players"]]))

    result = merged.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, asset_selection=[dg.AssetKey("keen_players")]
    )

    assert result.asset_materializations_for_node("keen_players")[0].metadata["players"].value == 1
    shown = dg.serialize_value(RepositorySnap.from_def(merged.get_repository_def()))
    stored = dg.serialize_value(instance.get_job_snapshot(result.dagster_run.job_snapshot_id))
    assert (login["uri"] if is_guest else "NEO4J_PASSWORD") in shown
    assert login["password"] not in shown + stored + repr(result.dagster_run)


def test_the_documented_unit_test_passes_and_its_process_ends(login):
    given = ITS_TEST.replace("bolt://localhost:7687", login["uri"])
    program = f"{EXAMPLE}\n{given}\ntest_keen_players()"
    variables = {"NEO4J_URI": "bolt://127.0.0.1:1", "TEST_PASSWORD": login["password"]}

    subprocess.run([sys.executable, "-c", program], env=os.environ | variables, check=True)


def test_only_write_can_change_the_graph(graph, login):
    with dg.build_resources({"neo4j": Neo4jResource(**login)}) as built:
        with pytest.raises(ClientError, match=r"(?i)read access mode"):
            built.neo4j.read("CREATE (:Mine)")
        built.neo4j.write("CREATE (:Mine {name: $name})", name="') DETACH DELETE n //")

    assert query(graph, "MATCH (n:Mine) RETURN n.name AS n") == [{"n": "') DETACH DELETE n //"}]


def test_our_ops_use_the_resource_that_they_are_given(graph, login):
    job = build_definitions().resolve_job_def("play_sweep_job")

    assert job.execute_in_process(resources={"playgraph_neo4j": Neo4jResource(**login)}).success
