"""Who uses the machine while a benchmark runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.local.stack import LocalStack


@contextmanager
def cpu_shares(stack: LocalStack) -> Iterator[None]:
    """Print each part's share of all cores during the block, in per cent."""
    before = _seconds_used(stack)
    yield
    used = {part: seconds - before[part] for part, seconds in _seconds_used(stack).items()}
    total = used.pop("total")
    # Runs come and go, so Dagster's share is what the others leave.
    used["dagster_and_runs"] = total - sum(used.values())
    print_rows([{f"{part}_%": round(100 * seconds / total) for part, seconds in used.items()}])


def _seconds_used(stack: LocalStack) -> dict[str, float]:
    pids = {"sender": os.getpid(), "queue": stack["queue"].pid, "neo4j": stack["neo4j"].pid}
    used = {part: sum(psutil.Process(pid).cpu_times()[:2]) for part, pid in pids.items()}
    machine = psutil.cpu_times()
    return used | {"idle": machine.idle + getattr(machine, "iowait", 0), "total": sum(machine)}
