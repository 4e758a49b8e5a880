import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import httpx
import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.defs.run_history import MESSAGES_TAG
from playgraph_dagster.local.process import wait_until
from playgraph_dagster.operations.metrics import Metrics
from playgraph_dagster.play import writer
from playgraph_dagster.sources.messages import Message
from tests.support.freezing import freezable, refusing_port
from tests.support.played import NOW, milestone

DEPLOY = Path(__file__).parents[3] / "deploy"
BATCH = {"received": 1000, "written": 900, "known": 50, "dead_lettered": 50, "write_ms": 300}
LAGS = {"lag_p50_ms": 1000, "lag_p95_ms": 4000, "lag_p99_ms": 8000}


def samples(text):
    return {
        (sample.name.removeprefix("playgraph_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def states(text):
    found = samples(text).items()
    return {key[1]: key[2] for key, value in found if key[0] == "check_state" and value}


@pytest.fixture
def busy_metrics(graph, queues, instance, dagster_home, cli):
    os.environ["DAGSTER_HOME"] = str(dagster_home)
    writer.write(graph, [milestone("u", "g", -n) for n in (1, 2, 3)], NOW)
    queues.dead_letters.send([Message("dead")])
    for asset, figures in (("pipeline_health", {"plays_edges": 1}), ("play_stream", BATCH | LAGS)):
        instance.report_runless_asset_event(dg.AssetMaterialization(asset, metadata=figures))
    tags = {"playgraph/lane": "stream", MESSAGES_TAG: "100"}
    instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.FAILURE, tags=tags))
    return cli("metrics").stdout


def test_every_figure_is_exported_that_the_dashboard_and_the_rules_name(busy_metrics):
    found = samples(busy_metrics)
    expected = {
        ("messages_per_minute", "received"): 200,
        ("messages_per_minute", "processed"): 190,
        ("messages_per_minute", "failed"): 20,
        ("messages_per_minute", "dead_lettered"): 10,
        ("lag_seconds", "50"): 1,
        ("lag_seconds", "95"): 4,
        ("lag_seconds", "99"): 8,
        ("write_seconds",): 0.3,
        ("write_error_ratio",): 0.5,
        ("graph_size", "games"): 1,
        ("graph_size", "plays_edges"): 1,
        ("graph_size", "milestones"): 3,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert states(busy_metrics)["no_dead_letters"] == "failed"
    assert states(busy_metrics)["lag_is_low"] == "passed"
    for file in ("grafana-dashboard.json", "prometheus-rules.yaml"):
        named = set(re.findall(r"playgraph_(\w+)", (DEPLOY / file).read_text()))
        assert named
        assert named <= {key[0] for key in found}


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool comes with Prometheus.")
def test_promtool_accepts_the_metrics_and_the_rules(busy_metrics):
    for arguments in (
        ("check", "metrics"),
        ("check", "rules", DEPLOY / "prometheus-rules.yaml"),
        ("test", "rules", Path(__file__).with_name("prometheus_rules_test.yaml")),
    ):
        command = ["promtool", *arguments]
        done = subprocess.run(command, input=busy_metrics, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_what_was_not_measured_is_neither_passed_nor_zero(graph, queues, dagster_home, cli):
    os.environ["DAGSTER_HOME"] = str(dagster_home)
    writer.write(graph, [milestone("u", "g", -1)], NOW)
    queues.main.send([Message("of unknown age")])

    text = cli("metrics", "--max-edges", "0").stdout

    for check in ("lag_is_low", "runs_succeed", "messages_are_fresh", "kafka_feeds_are_alive"):
        assert states(text)[check] == "no_data"
    for name in ("messages_per_minute", "lag_seconds", "write_error_ratio", "oldest_message"):
        assert f"playgraph_{name}" not in text
    assert ("graph_size", "milestones") not in samples(text)


def test_an_outage_makes_its_own_checks_unreadable(graph, queues, dagster_home, cli):
    (dagster_home / "dagster.yaml").write_text("no_such_setting: 1")
    with refusing_port() as port:
        os.environ.update(DAGSTER_HOME=str(dagster_home), NEO4J_URI=f"bolt://127.0.0.1:{port}")
        result = cli("metrics")

    found = states(result.stdout)
    assert (result.exit_code, found["queue_is_short"]) == (0, "passed")
    assert found["graph_keeps_its_edges"] == found["lag_is_low"] == "unreadable"
    assert "playgraph_graph_size" not in result.stdout
    assert "Neo4j" in result.stderr


def test_an_old_reading_is_not_served(graph, queues, monkeypatch):
    metrics = Metrics(0)
    with LocalUnlessSet() as connections:
        metrics.read(connections, NOW)
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)

    text = generate_latest(metrics).decode()

    assert set(states(text).values()) == {"no_data"}
    assert "playgraph_graph_size" not in text


def test_a_scrape_is_answered_while_the_reading_waits_for_a_frozen_graph(graph, queues, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "Choose another --port" in cli("metrics", "--port", port).stderr

    def scrape():
        try:
            return states(httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text)
        except httpx.TransportError:
            return {}

    with freezable(os.environ["NEO4J_URI"]) as proxy:
        proxy.freeze()
        os.environ.update(NEO4J_URI=proxy.address, NEO4J_SILENCE_SECONDS="120")
        command = [sys.executable, "-m", "playgraph_dagster.cli", "metrics", "--port", port]
        with subprocess.Popen(command) as server:
            try:
                assert wait_until(scrape, 120, 0.2)
                assert set(scrape().values()) == {"no_data"}
                proxy.thaw()
                assert wait_until(lambda: scrape().get("queue_is_short") == "passed", 120, 0.2)
            finally:
                server.kill()
