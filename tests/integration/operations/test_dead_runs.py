import json
import logging
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import dagster as dg
import pytest
from dagster._daemon.monitoring.run_monitoring import execute_run_monitoring_iteration

from playgraph_dagster.local.dagster_processes import prepare_dagster_home

SOCKET = {"host": "localhost", "socket": "code-server"}


@pytest.fixture
def instance(dagster_home):
    """On the `dagster.yaml` that we ship."""
    with dg.DagsterInstance.from_config(str(prepare_dagster_home(dagster_home.parent))) as opened:
        yield opened


def started_run(instance, pid, server=SOCKET, seconds_ago=0):
    run = instance.add_run(dg.DagsterRun("job", tags={".dagster/grpc_info": json.dumps(server)}))
    start = dg.DagsterEvent(dg.DagsterEventType.RUN_START.value, "job", pid=pid)
    instance.report_dagster_event(start, run.run_id, timestamp=time.time() - seconds_ago)
    return run.run_id


def status_after_monitoring(instance, run_id):
    daemon = SimpleNamespace(instance=instance, create_request_context=lambda: None)
    assert not any(execute_run_monitoring_iteration(daemon, logging.getLogger()))
    return instance.get_run_by_id(run_id).status.value


def test_a_run_is_failed_once_its_process_is_gone_and_not_before(instance):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        run_id = started_run(instance, process.pid)
        elsewhere = started_run(instance, process.pid, {"host": "code-server", "port": 4000})
        assert status_after_monitoring(instance, run_id) == "STARTED"
        process.kill()

    assert status_after_monitoring(instance, run_id) == "FAILURE"
    assert status_after_monitoring(instance, elsewhere) == "STARTED"


def test_a_process_id_reused_after_a_reboot_does_not_keep_a_run_alive(instance):
    run_id = started_run(instance, os.getpid(), seconds_ago=6 * 3600)

    assert status_after_monitoring(instance, run_id) == "FAILURE"
