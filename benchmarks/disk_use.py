"""Disk use of a Dagster instance as stream runs pile up, with and without housekeeping.

Two instances take the same number of real batches. Retention is shortened to a number of runs,
so that minutes show what would take hours.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import dagster as dg

from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.local.dagster_processes import prepare_dagster_home
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.settings import Neo4jSettings, QueueSettings
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.storage.staging import Staging, StagingSettings

EVENTS_PER_RUN = 10
QUIET = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--runs", type=int, default=8, help="stream runs in each round")
    parser.add_argument("--keep", type=int, default=4, help="runs that housekeeping keeps")
    options = parser.parse_args()
    with throwaway_stack(light=True), tempfile.TemporaryDirectory() as folder:
        os.environ.update(PLAYGRAPH_KEEP_RUNS=str(options.keep), PLAYGRAPH_KEEP_RUNS_HOURS="0")
        untended = measure(Path(folder, "untended"), options.rounds, options.runs, tidy=False)
        tended = measure(Path(folder, "tended"), options.rounds, options.runs, tidy=True)
        print_rows(
            [
                {"stream runs": (n + 1) * options.runs, "MB without": without, "MB with": tidied}
                for n, (without, tidied) in enumerate(zip(untended, tended, strict=True))
            ]
        )
        with Graph(Neo4jSettings.load()) as graph:
            edges = graph.read("health/size")[0]["plays_edges"]
        expected = 2 * options.rounds * options.runs * EVENTS_PER_RUN
        if edges != expected:
            raise SystemExit(f"The graph has {edges:,} edges instead of {expected:,}.")
        print(f"All {edges:,} events are in the graph.")


def measure(home: Path, rounds: int, runs: int, tidy: bool) -> list[float]:
    from playgraph_dagster.definitions import defs

    os.environ["PLAYGRAPH_HOME"] = str(home)
    queue = Queues.from_settings(QueueSettings.load()).main
    staging = Staging(StagingSettings.load().location)
    stream = defs.resolve_job_def("play_stream_job")
    megabytes = []
    with dg.DagsterInstance.from_config(str(prepare_dagster_home(home))) as instance:
        for round_ in range(rounds):
            for run in range(runs):
                users = (f"{home.name}-{round_}-{run}-{n}" for n in range(EVENTS_PER_RUN))
                queue.send(list(map(install, users)))
                pointer = staged_batches.stage(staging, queue.receive(EVENTS_PER_RUN, 30, 120))
                config = {"ops": {"play_stream": {"config": {"pointer": pointer}}}, **QUIET}
                stream.execute_in_process(config, instance, tags=stream.run_tags)
            if tidy:
                defs.resolve_job_def("housekeeping_job").execute_in_process(QUIET, instance)
            megabytes.append(sum(p.stat().st_size for p in home.rglob("*") if p.is_file()) / 1e6)
    return megabytes


def install(user_id: str) -> Message:
    event = {"userId": user_id, "appId": "com.example.solitaire", "timestamp": iso(utc_now())}
    return sns.wrap(json.dumps(event), "APP_INSTALL", utc_now())


if __name__ == "__main__":
    main()
