"""How a batch gets from one op of a stream to the next."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

import dagster as dg

from playgraph_dagster.defs.jobs import LANE_TAG
from playgraph_dagster.defs.placement import Placement

_KEY = "playgraph_batches"


def batch_out(kind: Any = Any) -> dg.Out:
    return dg.Out(kind, io_manager_key=_KEY)


def prune_files(instance: dg.DagsterInstance, before: datetime) -> int:
    old = [run for run in _folder(instance).glob("*") if run.stat().st_mtime < before.timestamp()]
    for run in old:
        shutil.rmtree(run)
    return len(old)


def _folder(instance: dg.DagsterInstance) -> Path:
    return Path(instance.storage_directory(), _KEY)


class _InMemory(dg.InMemoryIOManager):
    def load_input(self, context: dg.InputContext) -> object:
        try:
            return super().load_input(context)
        except KeyError:
            raise dg.Failure(
                "A batch lives only as long as its run, so this run cannot start in the middle. "
                "There is no need to re-execute it: what it did not write comes again from the "
                "queue or from Kafka, and the sensor starts a new run for that."
            ) from None


@dg.io_manager
def _in_memory() -> dg.IOManager:
    return _InMemory()  # type: ignore[no-untyped-call]


@dg.io_manager
def _in_memory_or_files(context: dg.InitResourceContext) -> dg.IOManager:
    """A run from a host's asset graph has the host's executor, and maybe a process for each op."""
    if not (context.run and context.instance) or LANE_TAG in context.run.tags:
        return _InMemory()  # type: ignore[no-untyped-call]
    folder = _folder(context.instance) / context.run.run_id
    return dg.FilesystemIOManager(base_dir=str(folder)).create_io_manager(context)


def definitions(place: Placement) -> dg.Definitions:
    return dg.Definitions(resources={_KEY: _in_memory_or_files if place.is_guest else _in_memory})
