"""Disk use of a Dagster instance as stream runs pile up, first without housekeeping, then with.

Retention is shortened to a few runs, so that minutes show what would take hours.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import dagster as dg

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.local.dagster_processes import prepare_dagster_home
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.settings import Neo4jSettings, QueueSettings
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.storage.staging import Staging, StagingSettings

EVENTS_PER_RUN = 10
QUIET = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untended", type=int, default=3, help="rounds without housekeeping")
    parser.add_argument("--tended", type=int, default=9, help="rounds with it, which follow")
    parser.add_argument("--runs", type=int, default=4, help="stream runs in each round")
    parser.add_argument("--keep", type=int, default=3, help="runs of each job that it keeps")
    options = parser.parse_args()
    with throwaway_stack(light=True), tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            PLAYGRAPH_HOME=folder,
            PLAYGRAPH_KEEP_RUNS=str(options.keep),
            PLAYGRAPH_KEEP_RUNS_HOURS="0",
        )
        rounds = [False] * options.untended + [True] * options.tended
        measure(Path(folder), rounds, options.runs)
        with Graph(Neo4jSettings.load()) as graph:
            edges = size_of(graph).edges
        expected = len(rounds) * options.runs * EVENTS_PER_RUN
        if edges != expected:
            raise SystemExit(f"The graph has {edges:,} edges instead of {expected:,}.")
        print(f"All {edges:,} events are in the graph.")


def measure(home: Path, rounds: list[bool], runs: int) -> None:
    from playgraph_dagster.definitions import defs

    queue = Queues.from_settings(QueueSettings.load()).main
    staging = Staging(StagingSettings.load().location)
    stream, housekeeping = map(defs.resolve_job_def, ("play_stream_job", "housekeeping_job"))
    print("| stream runs | housekeeping | files | MB |\n|---:|---|---:|---:|")
    with dg.DagsterInstance.from_config(str(prepare_dagster_home(home))) as instance:
        for number, is_tended in enumerate(rounds, start=1):
            for run in range(runs):
                queue.send([install(f"{number}-{run}-{n}") for n in range(EVENTS_PER_RUN)])
                pointer = staged_batches.stage(staging, queue.receive(EVENTS_PER_RUN, 30, 120))
                config = {"ops": {"play_stream": {"config": {"pointer": pointer}}}, **QUIET}
                stream.execute_in_process(config, instance, tags=stream.run_tags)
            if is_tended:
                housekeeping.execute_in_process(QUIET, instance, tags=housekeeping.run_tags)
            sizes = [path.stat().st_size for path in home.rglob("*") if path.is_file()]
            cells = (
                number * runs,
                "on" if is_tended else "off",
                len(sizes),
                f"{sum(sizes) / 1e6:.2f}",
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def install(user_id: str) -> Message:
    event = {"userId": user_id, "appId": "com.example.solitaire", "timestamp": iso(utc_now())}
    return sns.wrap(json.dumps(event), "APP_INSTALL", utc_now())


if __name__ == "__main__":
    main()
