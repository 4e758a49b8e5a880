"""The lag in the first minute of `playgraph dev`, and a large load into a new local Neo4j.

What helps the one can slow the other, so a change to the local Neo4j is measured with both.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import psutil

from benchmarks.cpu_use import cpu_shares
from benchmarks.stream_load import GAMES, POINTS, USERS, Traffic
from playgraph_dagster.cli.output import print_rows
from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.local.isolation import isolated_environment
from playgraph_dagster.local.process import wait_until
from playgraph_dagster.local.stack import LocalStack, idle_stack

RATE = 100
CHECKOUT = Path(__file__).parents[1]

Start = Callable[..., subprocess.Popen[bytes]]


def starter(stack: LocalStack, executable: str | None) -> Start:
    """Runs commands as a user would, with their output in the home's `output.log`."""
    command = [executable] if executable else [sys.executable, "-m", "playgraph_dagster.cli"]
    variables = {
        "PLAYGRAPH_HOME": str(stack.home),
        "PYTHONPATH": "" if executable else str(CHECKOUT),
    }

    def start(*arguments: str) -> subprocess.Popen[bytes]:
        with (stack.home / "output.log").open("ab") as log:
            environment = isolated_environment() | variables
            return subprocess.Popen(
                [*command, *arguments], cwd=stack.home, env=environment, stdout=log, stderr=log
            )

    return start


@contextmanager
def ready_dev(stack: LocalStack, start: Start, *flags: str) -> Iterator[float]:
    """Yields the seconds that it took to get ready."""
    started, log = time.monotonic(), stack.home / "output.log"
    dev = start("dev", "--no-browser", *flags)
    try:
        wait_until(lambda: dev.poll() is not None or "Ready." in log.read_text(), 600, 0.1)
        if "Ready." not in log.read_text():
            raise SystemExit(log.read_text())
        yield round(time.monotonic() - started, 1)
    finally:
        dev.terminate()
        dev.wait()


def first_minute(stack: LocalStack, start: Start, seconds: int, *flags: str) -> dict[str, object]:
    with ready_dev(stack, start, *flags) as ready_s, stack.graph() as graph:
        traffic = Traffic(stack.queues().main, graph)
        with cpu_shares(stack):
            held = traffic.hold(RATE, seconds)
        traffic.wait_until_drained()
        traffic.check_totals()
    return {"ready_after_s": ready_s, "seconds": seconds, **asdict(held)}


def large_load(stack: LocalStack, start: Start, events: int) -> dict[str, object]:
    def finish(*arguments: str) -> None:
        if start(*arguments).wait():
            raise SystemExit((stack.home / "output.log").read_text())

    _write_events(stack.home / "events.jsonl", events)
    finish("local", "up")
    started = time.monotonic()
    finish("ingest", "events.jsonl")
    seconds = time.monotonic() - started
    neo4j_seconds = sum(psutil.Process(stack["neo4j"].pid).cpu_times()[:2])
    with stack.graph() as graph:
        traffic = Traffic(stack.queues().main, graph)
        traffic.sent = events
        traffic.check_totals()
    return {
        "events": events,
        "seconds": round(seconds, 1),
        "events_per_s": round(events / seconds),
        "neo4j_cpu_s": round(neo4j_seconds, 1),
    }


def _write_events(file: Path, count: int) -> None:
    first = utc_now() - timedelta(seconds=count)
    with file.open("w") as lines:
        for number in range(count):
            user = number % USERS
            event = {
                "eventType": "POINTS_AWARDED",
                "userId": f"user-{user}",
                "appId": f"com.example.game{(user + number // USERS % 2) % GAMES}",
                "transactionId": f"{number:036x}",
                "points": POINTS,
                "timestamp": iso(first + timedelta(seconds=number)),
            }
            lines.write(f"{json.dumps(event)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--no-traffic", action="store_true", help="passed on to `dev`")
    parser.add_argument("--ingest", type=int, help="time a load of this many events instead")
    parser.add_argument("--under-dev", action="store_true", help="load them while `dev` runs")
    parser.add_argument("--playgraph", help="another installation's command, to compare with")
    options = parser.parse_args()
    with idle_stack() as stack:
        start = starter(stack, options.playgraph and str(Path(options.playgraph).absolute()))
        if options.ingest:
            with ready_dev(stack, start, "--no-traffic") if options.under_dev else nullcontext():
                print_rows([large_load(stack, start, options.ingest)])
        else:
            flags = ["--no-traffic"] if options.no_traffic else []
            print_rows([first_minute(stack, start, options.seconds, *flags)])


if __name__ == "__main__":
    main()
