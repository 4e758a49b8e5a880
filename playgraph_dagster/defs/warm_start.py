"""Starts runs as copies of a process that has already loaded the definitions.

Dagster's code server starts a new Python for each run. Loading the definitions then takes 1.7 s of
CPU, which would add to every micro-batch's lag.
"""

import multiprocessing
import os
import sys
from contextlib import suppress

import dagster as dg

from playgraph_dagster.defs.dagster_internals import RUN_MODULES, is_code_server, start_runs_with
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import near_misses


def prepare(definitions: dg.Definitions) -> None:
    # On macOS, system libraries do not survive a fork.
    if sys.platform != "linux":
        return
    if any("multiprocessing.forkserver" in argument for argument in sys.orig_argv):
        definitions.get_repository_def().load_all_definitions()
        with suppress(PlayGraphError):  # Only for its imports and its cache. Each op says it again.
            near_misses.refuse(os.environ)
    elif is_code_server():
        from multiprocessing import forkserver

        # The template has no threads and no connections, which makes it safe to copy.
        forking = multiprocessing.get_context("forkserver")
        forking.set_forkserver_preload(["playgraph_dagster.definitions", *RUN_MODULES])
        forkserver.ensure_running()
        start_runs_with(forking)
