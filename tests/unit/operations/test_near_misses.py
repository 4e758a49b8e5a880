import os
import re
from pathlib import Path

import dagster as dg
import pytest

from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.guest import playgraph_definitions
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import near_misses
from playgraph_dagster.settings import load_env_file
from tests.support.settings_page import current_page
from tests.support.streaming import tick


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("NEO4J_URL", "NEO4J_URI"),
        ("neo4j_url", "NEO4J_URI"),
        ("NEO4J_UIR", "NEO4J_URI"),
        ("NEO4_URI", "NEO4J_URI"),
        ("NEO4JURI", "NEO4J_URI"),
        ("NEO4J_HOST", "NEO4J_URI"),
        ("NEO4J_DATABASE_URL", "NEO4J_URI"),
        ("PLAYGRAPHSTAGING_URL", "PLAYGRAPH_STAGING_URL"),
        ("NEO4J_USER", "NEO4J_USERNAME"),
        ("NEO4J_PASSWD", "NEO4J_PASSWORD"),
        ("NEO4J_DB", "NEO4J_DATABASE"),
        ("PLAYGRAPH_NEO4J_URI", "NEO4J_URI"),
        ("PLAYGRAPH_STAGING_URI", "PLAYGRAPH_STAGING_URL"),
        ("PLAYGRAF_RECORDS_OUT", "PLAYGRAPH_RECORDS_OUT"),
        ("PLAY_GRAPH_QUEUE_URL", "PLAYGRAPH_QUEUE_URL"),
        ("PALYGRAPH_DLQ_URL", "PLAYGRAPH_DLQ_URL"),
        ("PLAYGRAPH_LOCAL_NEO4J_VERSON", "PLAYGRAPH_LOCAL_NEO4J_VERSION"),
        ("PLAYGRAPH_ZZZ", "docs/settings.md"),
    ],
)
def test_a_near_miss_names_the_right_variable_and_not_its_value(typed, meant):
    os.environ[typed] = "secret"

    with pytest.raises(PlayGraphError, match=rf"^{typed.upper()} is not .* {meant}\b") as raised:
        near_misses.refuse(os.environ)

    assert "secret" not in str(raised.value)


def test_every_setting_passes_and_so_do_the_variables_of_other_software(cli):
    ours = re.findall(r"^\| `([A-Z0-9_]+)`", current_page(), re.MULTILINE)
    theirs = """
        NEO4J_HOME NEO4J_CONF NEO4J_AUTH NEO4J_VERSION NEO4J_EDITION NEO4J_PLUGINS NEO4J_ADDRESS
        NEO4J_ACCEPT_LICENSE_AGREEMENT NEO4J_db_tx__log_preallocate NEO4J_PORT NEO4J_SERVICE_HOST
        NEO4J_initial_dbms_default__database PLAYGRAPH_SERVICE_HOST PLAYGRAPH_SERVICE_PORT_HTTP
        PLAYGRAPH_WEB_PORT PLAYGRAPH_PORT_80_TCP_ADDR PLAYGRAPH_TEST_DATA PLAYGRAPH_LOG_BUCKET
        PLAYGROUND_HOME PLAYWRIGHT_BROWSERS_PATH POLYGRAPHY_ASK
    """
    # An empty one is unset, and one with our own value is another program's.
    os.environ.update(dict.fromkeys([*ours, *theirs.split(), "NEO4J_USER"], "1"), NEO4J_URL="")
    os.environ["PLAYGRAPH_ONE_SLIP"] = "1"

    with pytest.raises(PlayGraphError) as raised:
        near_misses.refuse(os.environ)

    assert re.findall(r"(\w+) is not a setting", str(raised.value)) == ["PLAYGRAPH_ONE_SLIP"]


@pytest.mark.parametrize("line", ["NEO4J_URL=bolt://127.0.0.1:1", "NEO4J_URI: bolt://127.0.0.1:1"])
def test_a_slip_in_the_env_file_stops_a_command(cli, line):
    Path(".env").write_text(f"# Production\n{line}\n")

    result = cli("sweep")

    assert result.exit_code == 2
    assert re.search(r"mean NEO4J_URI\?|NEO4J_URI that is not NAME=value", result.stderr)


def test_an_empty_variable_does_not_hide_the_env_file():
    Path(".env").write_text("NEO4J_URI=theirs\nNEO4J_DATABASE=theirs\n")
    os.environ.update(NEO4J_URI="", NEO4J_DATABASE="mine")

    load_env_file()

    assert (os.environ["NEO4J_URI"], os.environ["NEO4J_DATABASE"]) == ("theirs", "mine")


def test_ticks_and_runs_name_it_while_the_definitions_load_and_alerts_go_out(instance):
    os.environ.update(NEO4J_URL="x", PLAYGRAPH_STAGING_URI="x", PLAYGRAPH_ALERTS_TO_LOG="true")
    job, both = build_definitions().resolve_job_def("repair_job"), "NEO4J_URI.*_STAGING_URL"

    with pytest.raises(dg.Failure, match=both):
        job.execute_in_process({})
    with pytest.raises(PlayGraphError, match=both):
        tick(instance)
    assert tick(instance, "alert_sensor") == []


def test_a_guest_that_is_given_its_graph_leaves_its_hosts_variables_alone():
    os.environ["NEO4J_URL"] = "the host's"
    guest = playgraph_definitions(resources={"graph": {"uri": "no address"}})

    with pytest.raises(dg.Failure, match="NEO4J_URI is not a Neo4j address"):
        guest.resolve_job_def("repair_job").execute_in_process({})
