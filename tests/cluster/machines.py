"""Dagster's processes on the production files, each with folders that no other is told of."""

import os
import shutil
import sys
from pathlib import Path

from playgraph_dagster.local import dagster_processes
from playgraph_dagster.local.dagster_processes import DagsterProcess, dagster_home

CHECKOUT = Path(__file__).parents[2]


class Machine(DagsterProcess):
    def __init__(self, home, variables):
        self.temporary = home / "tmp"
        own = {"TMPDIR": str(self.temporary), "PYTHONPATH": str(CHECKOUT)}
        super().__init__(home, variables | own)
        self.temporary.mkdir(parents=True)
        dagster_home(home).mkdir()
        shutil.copy(CHECKOUT / "deploy" / "dagster.yaml", dagster_home(home))


class Webserver(Machine, dagster_processes.Webserver):
    pass


class Daemon(Machine, dagster_processes.Daemon):
    def prepare(self):
        workspace = self.folder / "workspace.yaml"
        workspace.write_text("load_from: [python_module: tests.faults.crashes]")
        return [*super().prepare()[:-1], str(workspace)]


class Worker(Machine):
    name = "worker"
    title = "A Celery worker"
    port_count = 0

    @property
    def pause(self):
        """While this file exists, a run on this worker waits between its two phases."""
        return self.home / "pause-after-phase-1"

    def prepare(self):
        return [
            *(sys.executable, "-m", "celery", "--app", "deploy.worker", "worker"),
            *("--loglevel", "INFO", "--hostname", f"{self.home.name}@%h"),
        ]

    def is_ready(self):
        return b" ready." in self.process.log.read_bytes()

    def has_log_folders(self):
        return any("compute_logs" in folders for _, folders, _ in os.walk(self.temporary))
