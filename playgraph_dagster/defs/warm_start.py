"""Starts runs as copies of a process that has already loaded the definitions.

Dagster's code server starts a new Python for each run, and the imports then take several times
as long as a micro-batch's work. It has no setting for this. Should it stop using the `spawn`
context, runs simply start the slow way again.
"""

import multiprocessing
import sys

import dagster as dg

# What a run would import before its first op. A name that Dagster has moved is skipped.
_PRELOADED = [
    "playgraph_dagster.definitions",
    "dagster._grpc.impl",
    "dagster._grpc.server",
    "dagster._core.executor.in_process",
    "dagster._core.run_coordinator",
    "dagster._core.scheduler",
    "dagster._core.storage.local_compute_log_manager",
    "dagster._core.storage.runs",
    "dagster._core.storage.schedules",
]


def prepare(definitions: dg.Definitions) -> None:
    # On macOS, system libraries do not survive a fork.
    if sys.platform != "linux":
        return
    if any("multiprocessing.forkserver" in argument for argument in sys.orig_argv):
        definitions.get_repository_def().load_all_definitions()
    elif sys.argv[1:3] == ["api", "grpc"] and multiprocessing.parent_process() is None:
        from multiprocessing import forkserver

        # The template has no threads and no connections, which makes it safe to copy.
        forking = multiprocessing.get_context("forkserver")
        forking.set_forkserver_preload(_PRELOADED)
        forkserver.ensure_running()
        multiprocessing.get_context("spawn").Process = forking.Process  # type: ignore[misc,assignment]
