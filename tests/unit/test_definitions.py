import json
import os
import subprocess
import sys

import dagster as dg
import pytest

from playgraph_dagster.definitions import build_definitions, defs

HEAVY = {
    "pandas",
    "pyarrow",
    "snowflake.connector",
    "dagster_snowflake",
    "dagster_aws",
    "confluent_kafka",
    "mcp",
    "jwt",
}


def test_loading_the_definitions_imports_nothing_heavy():
    script = (
        "import json, sys; from playgraph_dagster.definitions import defs;"
        "defs.get_repository_def().load_all_definitions(); print(json.dumps(list(sys.modules)))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)

    assert HEAVY & set(json.loads(loaded.stdout)) == set()


def test_the_lineage_runs_from_the_queue_through_the_three_steps():
    stream = defs.resolve_asset_graph().get(dg.AssetKey("play_stream"))

    assert stream.parent_keys == {dg.AssetKey("play_queue")}
    assert [op.name for op in stream.assets_def.node_def.nodes_in_topological_order] == [
        "parse",
        "phase_1_append",
        "phase_2_recompute",
        "delete_from_queue",
        "check_written_edges",
    ]


@pytest.mark.parametrize(("url", "status"), [("", "STOPPED"), ("http://127.0.0.1/0/q", "RUNNING")])
def test_the_sensor_starts_out_running_once_its_queue_is_configured(url, status):
    os.environ["PLAYGRAPH_QUEUE_URL"] = url

    (sensor,) = (s for s in build_definitions().sensors if s.name == "play_queue_sensor")

    assert sensor.default_status.value == status
